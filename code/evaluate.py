"""Score predictions as the official SQuAD script does: python code/evaluate.py DATASET PREDICTIONS"""

from squad_reader.cli.evaluate import main

if __name__ == "__main__":
    main()
