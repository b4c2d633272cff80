# The manual's reading order.
website:
  sidebar:
  - title: Guide
    style: floating
    collapse-level: 1
    contents:
      - section: Start here
        contents:
          - guide/install.ipynb
          - text: The tour
            href: index.ipynb
          - guide/data.ipynb
          - guide/spreadsheet.ipynb
          - guide/questions.ipynb
          - guide/better.ipynb
          - guide/shipping.ipynb
          - guide/matrices.ipynb
          - guide/images.ipynb
      - section: Reference
        contents:
          - guide/api.ipynb
          - guide/departures.ipynb
          - guide/architecture.ipynb
      - section: Results
        contents:
          - experiments/training_results.ipynb
          - experiments/label_suite.ipynb
          - experiments/label_results.ipynb
          - experiments/label_stopping.ipynb
          - experiments/feedback_results.ipynb
          - experiments/score_maps.ipynb
          - experiments/completion.ipynb
          - experiments/screening.ipynb
          - experiments/chembl.ipynb
          - experiments/pamc_results.ipynb
          - experiments/survey.ipynb
          - experiments/speed.ipynb
  - title: Methods
    style: floating
    collapse-level: 1
    contents:
      - section: Estimating rewards
        contents:
          - rewards/feedback.ipynb
          - rewards/likelihoods.ipynb
          - rewards/features.ipynb
          - rewards/terms.ipynb
          - rewards/curves.ipynb
          - rewards/effects.ipynb
          - rewards/regions.ipynb
          - rewards/dictionary.ipynb
          - rewards/kernel.ipynb
          - rewards/measurements.ipynb
          - rewards/tilts.ipynb
          - rewards/tuning.ipynb
          - rewards/outliers.ipynb
          - rewards/ridge.ipynb
          - rewards/posterior.ipynb
          - rewards/fitting.ipynb
          - rewards/model.ipynb
          - rewards/credence.ipynb
          - rewards/expansion.ipynb
          - rewards/ordinal.ipynb
          - rewards/questions.ipynb
          - rewards/raters.ipynb
          - rewards/sums.ipynb
          - rewards/units.ipynb
      - section: Choosing questions
        contents:
          - selection/design.ipynb
          - selection/planner.ipynb
          - selection/successor.ipynb
          - selection/rounds.ipynb
          - selection/strategies.ipynb
          - selection/selector.ipynb
          - selection/answerers.ipynb
          - selection/menus.ipynb
          - selection/questions.ipynb
          - selection/stakes.ipynb
          - selection/stretches.ipynb
      - section: Learning a policy
        contents:
          - study/training.ipynb
          - offline/problem.ipynb
          - offline/n_step.ipynb
          - offline/training.ipynb
          - offline/cloning.ipynb
          - offline/critic.ipynb
          - offline/rehearsal.ipynb
          - offline/iql.ipynb
          - offline/td3_bc.ipynb
          - offline/q_learning.ipynb
          - offline/practice.ipynb
          - offline/model_based.ipynb
          - offline/policy.ipynb
          - offline/answers.ipynb
          - offline/masks.ipynb
          - offline/familiarity.ipynb
          - offline/export.ipynb
          - offline/policy_files.ipynb
          - offline/checkpoints.ipynb
      - section: Judging a policy
        contents:
          - simulator/regression.ipynb
          - simulator/episodes.ipynb
          - simulator/dynamics.ipynb
          - simulator/local_noise.ipynb
          - simulator/support.ipynb
          - simulator/simulator.ipynb
          - simulator/relevance.ipynb
          - simulator/exogenous.ipynb
          - evaluation/estimate.ipynb
          - evaluation/actors.ipynb
          - evaluation/step_rewards.ipynb
          - evaluation/replay.ipynb
          - evaluation/environment.ipynb
      - section: Completing a matrix
        contents:
          - completion/complete.ipynb
          - completion/entries.ipynb
          - completion/als.ipynb
          - completion/conformal.ipynb
          - completion/sampling.ipynb
          - completion/confidence.ipynb
          - completion/thin_lines.ipynb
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
          - pamc/train.ipynb
          - pamc/rollouts.ipynb
          - pamc/ppo.ipynb
          - pamc/blending.ipynb
          - pamc/table.ipynb
          - pamc/silence.ipynb
          - pamc/drift.ipynb
          - pamc/bilinear.ipynb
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
  - title: Internals
    style: floating
    collapse-level: 1
    contents:
      - section: Inside a study
        contents:
          - study/study.ipynb
          - study/widget.ipynb
          - study/sheets.ipynb
          - study/stopping.ipynb
          - study/checks.ipynb
          - study/report.ipynb
          - study/ledger.ipynb
          - study/store.ipynb
          - study/database.ipynb
          - study/agreement.ipynb
          - study/arguments.ipynb
          - study/commands.ipynb
          - study/drivers.ipynb
          - study/entry.ipynb
          - study/handout.ipynb
          - study/identity.ipynb
          - study/known.ipynb
          - study/lanes.ipynb
          - study/logs.ipynb
          - study/maps.ipynb
          - study/migration.ipynb
          - study/model.ipynb
          - study/oracle.ipynb
          - study/pages.ipynb
          - study/pictures.ipynb
          - study/questions.ipynb
          - study/raters.ipynb
          - study/reservations.ipynb
          - study/rows.ipynb
          - study/sources.ipynb
          - study/stretches.ipynb
      - section: Reading and writing data
        contents:
          - data/transitions.ipynb
          - data/load.ipynb
          - data/save.ipynb
          - data/layout.ipynb
          - data/episodes.ipynb
          - data/clocks.ipynb
          - data/breaks.ipynb
          - data/roles.ipynb
          - data/actions.ipynb
          - data/array_files.ipynb
          - data/arrays.ipynb
          - data/cells.ipynb
          - data/checks.ipynb
          - data/columns.ipynb
          - data/dates.ipynb
          - data/delimited.ipynb
          - data/errors.ipynb
          - data/files.ipynb
          - data/frames.ipynb
          - data/headers.ipynb
          - data/minari_folders.ipynb
          - data/precision.ipynb
          - data/record.ipynb
          - data/saved_tables.ipynb
          - data/spreadsheets.ipynb
          - data/stacks.ipynb
          - data/summaries.ipynb
          - data/tables.ipynb
      - section: Representations
        contents:
          - representation/representation.ipynb
          - representation/reduction.ipynb
          - representation/actions.ipynb
          - representation/time_scale.ipynb
          - representation/networks.ipynb
          - representation/optimiser.ipynb
          - representation/descent.ipynb
          - representation/embeddings.ipynb
      - section: Tasks
        contents:
          - tasks/ward.ipynb
          - tasks/two_rooms.ipynb
          - tasks/mazes.ipynb
          - tasks/dosing.ipynb
          - tasks/low_rank.ipynb
          - tasks/reveal.ipynb
          - tasks/sepsis.ipynb
          - tasks/tabular.ipynb
      - section: Running experiments
        contents:
          - sweeps/simulate.ipynb
          - sweeps/sweep.ipynb
          - sweeps/results.ipynb
          - sweeps/statistics.ipynb
          - sweeps/workers.ipynb
          - experiments/suite.ipynb
          - experiments/domains.ipynb
          - experiments/feedback_endings.ipynb
          - experiments/feedback_ensemble.ipynb
          - experiments/feedback_raters.ipynb
          - experiments/feedback_runs.ipynb
          - experiments/label_benchmark.ipynb
          - experiments/label_runs.ipynb
          - experiments/pamc_rivals.ipynb
          - experiments/pamc_runs.ipynb
          - experiments/pamc_tables.ipynb
          - experiments/pipelines.ipynb
          - experiments/suite_gymnasium.ipynb
          - experiments/suite_published.ipynb
          - experiments/suite_reported.ipynb
          - experiments/suite_runs.ipynb
          - experiments/suite_tasks.ipynb
          - experiments/suite_tuning.ipynb
          - experiments/training_runs.ipynb
      - section: Commands and shared parts
        contents:
          - cli/main.ipynb
          - cli/common.ipynb
          - cli/complete.ipynb
          - cli/known.ipynb
          - cli/labelling.ipynb
          - cli/serving.ipynb
          - cli/simulate.ipynb
          - cli/using.ipynb
          - core/compiled.ipynb
          - core/cluster.ipynb
          - core/plots.ipynb
