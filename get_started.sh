#!/usr/bin/env bash
# Install into .venv, then train, predict and score on the bundled sample. Safe to run again: it deletes nothing.
set -euo pipefail
CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")"

# Show a command as the user would type it, and run it in .venv.
run_python() {
    printf '\n$ python %s\n' "$*" >&2
    .venv/bin/python "$@"
}

if [[ $(nvidia-smi --list-gpus 2>/dev/null) == GPU* ]]; then
    scripts/install.sh cuda
else
    scripts/install.sh
fi

questions=code/squad_reader/data/sample/dev-v1.1.json
predictions=predictions.json
if [[ -e $predictions ]]; then
    echo "Keeping the predictions.json that is already here." >&2
    predictions=experiments/sample/predictions.json
fi

run_python code/main.py --mode=train --experiment_name=sample --data_dir=sample --embeddings=learned
run_python code/main.py --mode=official_eval --ckpt_load_dir=experiments/sample/best_checkpoint \
    --json_in_path="$questions" --json_out_path="$predictions"
run_python code/evaluate.py "$questions" "$predictions"

cat <<END

The install works, and the sample's answers are in $PWD/$predictions.
The sample is model-written and has only 300 questions, so its scores say nothing about SQuAD.
To train on real SQuAD, which downloads it and GloVe (0.9 GB):

    cd $(printf %q "$PWD")
    source .venv/bin/activate
    python code/main.py --mode=train --experiment_name=squad
END
