"""Build the package from `settings.ini`."""

from configparser import ConfigParser
from pathlib import Path

from setuptools import setup

config = ConfigParser()
config.read_string(Path(__file__).with_name("settings.ini").read_text(encoding="utf-8"))
settings = config.defaults()

setup(
    version=settings["version"],
    description=settings["description"],
    install_requires=settings["requirements"].split(),
    extras_require={name: text.split() for name, text in config["extras"].items() if name not in settings},
    entry_points={"console_scripts": settings["console_scripts"].split()},
)
