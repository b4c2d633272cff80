# The manual's reading order.
website:
  sidebar:
    contents:
      - text: The tour
        href: index.ipynb
      - section: Tutorials
        contents:
          - guide/data.ipynb
          - guide/spreadsheet.ipynb
          - study/study.ipynb
          - study/widget.ipynb
          - completion/complete.ipynb
          - pamc/train.ipynb
      - section: Results
        contents:
          - experiments/label_results.ipynb
          - experiments/score_maps.ipynb
          - experiments/study_trials.ipynb
          - experiments/completion.ipynb
          - experiments/screening.ipynb
          - experiments/pamc_results.ipynb
          - experiments/speed.ipynb
      - section: Estimating rewards
        contents:
          - representation/time_scale.ipynb
          - rewards/features.ipynb
          - rewards/ridge.ipynb
          - rewards/kernel.ipynb
          - rewards/model.ipynb
      - section: Choosing labels
        contents:
          - selection/design.ipynb
          - selection/planner.ipynb
          - selection/successor.ipynb
          - selection/rounds.ipynb
          - selection/strategies.ipynb
          - selection/selector.ipynb
      - section: Learning a policy
        contents:
          - offline/n_step.ipynb
          - offline/critic.ipynb
          - offline/rehearsal.ipynb
          - offline/training.ipynb
          - offline/iql.ipynb
          - offline/policy.ipynb
          - evaluation/environment.ipynb
          - evaluation/fqe.ipynb
      - section: Running a study
        contents:
          - study/stopping.ipynb
          - study/checks.ipynb
          - study/report.ipynb
          - study/store.ipynb
          - study/sources.ipynb
          - study/sheets.ipynb
          - study/rows.ipynb
          - study/holders.ipynb
          - study/pictures.ipynb
          - study/arguments.ipynb
      - section: Completing a matrix
        contents:
          - completion/entries.ipynb
          - completion/als.ipynb
          - completion/conformal.ipynb
          - completion/sampling.ipynb
          - completion/confidence.ipynb
          - completion/structure.ipynb
          - completion/features.ipynb
          - completion/graph.ipynb
          - completion/robust.ipynb
          - completion/tensor.ipynb
          - completion/labels.ipynb
          - completion/reading.ipynb
          - completion/display.ipynb
      - section: Learning online
        contents:
          - pamc/rollouts.ipynb
          - pamc/ppo.ipynb
          - pamc/blending.ipynb
          - pamc/table.ipynb
          - pamc/drift.ipynb
          - representation/embeddings.ipynb
          - pamc/embedded.ipynb
          - pamc/baselines.ipynb
          - pamc/curiosity.ipynb
      - section: Theory
        contents:
          - guide/claims.ipynb
          - core/mdp.ipynb
          - theory/linear_mdp.ipynb
          - theory/confidence.ipynb
          - theory/pevi.ipynb
          - theory/diagnostics.ipynb
          - theory/suboptimality.ipynb
          - theory/gain.ipynb
          - theory/greedy_rate.ipynb
          - theory/sampling.ipynb
          - theory/low_rank.ipynb
          - theory/embeddings.ipynb
          - theory/calibration.ipynb
          - theory/regret.ipynb
          - theory/reported.ipynb
      - section: Tasks
        contents:
          - tasks/two_rooms.ipynb
          - tasks/mazes.ipynb
          - tasks/sepsis.ipynb
          - tasks/tabular.ipynb
          - tasks/low_rank.ipynb
          - tasks/dosing.ipynb
          - tasks/reveal.ipynb
      - section: Running experiments
        contents:
          - sweeps/simulate.ipynb
          - sweeps/sweep.ipynb
          - sweeps/results.ipynb
          - sweeps/workers.ipynb
          - sweeps/statistics.ipynb
          - experiments/domains.ipynb
          - experiments/pipelines.ipynb
          - experiments/label_runs.ipynb
          - experiments/label_benchmark.ipynb
          - experiments/pamc_runs.ipynb
          - experiments/pamc_sweeps.ipynb
      - section: Reading and writing data
        contents:
          - data/transitions.ipynb
          - data/load.ipynb
          - data/save.ipynb
          - data/layout.ipynb
          - data/episodes.ipynb
          - data/roles.ipynb
          - data/arrays.ipynb
          - data/array_files.ipynb
          - data/minari_folders.ipynb
          - data/frames.ipynb
          - data/tables.ipynb
          - data/cells.ipynb
          - data/columns.ipynb
          - data/dates.ipynb
          - data/spreadsheets.ipynb
          - data/record.ipynb
          - data/checks.ipynb
          - data/files.ipynb
          - data/errors.ipynb
      - section: Shared parts
        contents:
          - representation/networks.ipynb
          - representation/descent.ipynb
          - core/compiled.ipynb
          - core/plots.ipynb
      - section: Reference
        contents:
          - guide/api.ipynb
          - cli/main.ipynb
          - cli/simulate.ipynb
          - cli/labelling.ipynb
          - cli/using.ipynb
          - cli/complete.ipynb
          - cli/common.ipynb
          - guide/departures.ipynb
          - guide/architecture.ipynb
