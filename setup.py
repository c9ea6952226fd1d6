"""The package's description. Its dependencies are in requirements.txt."""

from pathlib import Path

from setuptools import find_packages, setup


def read_requirements() -> list[str]:
    lines = Path(__file__).with_name("requirements.txt").read_text(encoding="utf-8").splitlines()
    return [requirement for line in lines if (requirement := line.partition("#")[0].strip())]


setup(
    name="squad-reader",
    version="0.1.0",
    description="Train, inspect and use a SQuAD reader, which finds the span of a passage that answers a question",
    author="The squad-reader contributors",
    license="MIT",
    python_requires=">=3.14",
    package_dir={"": "code"},
    packages=find_packages("code"),
    package_data={"squad_reader": ["py.typed", "data/sample/*", "inference/bundled/**/*", "analysis/templates/*"]},
    entry_points={"console_scripts": ["squad-reader = squad_reader.cli.main:main"]},
    install_requires=read_requirements(),
    extras_require={
        "cuda": ["tensorflow[and-cuda]"],
        "peers": ["torch>=2.16,<3", "transformers>=5.27,<6"],
        # The linters are held to one series, because a new one can fail code that has not changed.
        "dev": [
            *("pytest>=9.2", "pytest-xdist>=3.9", "hypothesis>=6.179", "selenium>=4.51"),
            *("ruff~=0.17.8", "mypy~=2.5.0", "build>=1.6"),
        ],
    },
)
