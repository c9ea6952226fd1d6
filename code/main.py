"""Train, inspect and use SQuAD readers: python code/main.py --help"""

from squad_reader.cli.main import main

if __name__ == "__main__":
    main()
