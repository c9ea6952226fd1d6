"""Wrong command lines, which are refused before TensorFlow is loaded."""

import resource

import pytest

from commands import refusal, run


@pytest.fixture
def without_tensorflow(tmp_path):
    (tmp_path / "tensorflow.py").write_text("raise SystemExit('TensorFlow was imported')")
    return {"PYTHONPATH": str(tmp_path)}


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--mode=trian", "Did you mean train?"),
        ("--model=basline", "Did you mean baseline?"),
        ("--attention=bidaff", "Did you mean bidaf?"),
        ("--cell=lsmt", "Did you mean lstm?"),
        ("--batchsize=3", "Did you mean --batch_size?"),
        ("--batch_size=0", "--batch_size=0 is not valid"),
        ("--dropout=1", "--dropout=1 is not valid"),
        ("--learning_rate=nan", "--learning_rate=nan is not valid"),
        ("--gpu=first", "--gpu=first is not valid"),
        ("--train_path=nowhere.json", "nowhere.json does not exist"),
        ("--glove_path=nowhere.txt", "nowhere.txt does not exist"),
        ("--init_from=nowhere", "nowhere does not exist"),
        ("--init_from=bundeld", "Did you mean bundled?"),
        ("--data_dir=smaple", "Did you mean sample?"),
        ("--train_path=.", "is a folder"),
        ("--contextual_model=.", "has no config.json"),
        ("stray", "belongs to no flag"),
    ],
)
def test_refusals(flag, message, tmp_path, without_tensorflow):
    assert message in refusal(f"--train_dir={tmp_path}/run", "--data_dir=sample", flag, env=without_tensorflow)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--mode=explore", "--data_dir=sample", "--attention=bidaff"], "Did you mean bidaf?"),
        (["--mode=explore", "--data_dir=dta"], "Did you mean data?"),
        (["--mode=explore", "--train_dir=dta"], "Did you mean data?"),
        (["--mode=report", "--train_dir=dta"], "Did you mean data?"),
        (["--mode=official_eval", "--ckpt_load_dir=bundeld", "--json_in_path=nowhere"], "Did you mean bundled?"),
        (["--mode=ask", "--context=Text", "--model=baseline"], "--model=contextual, not baseline"),
    ],
)
def test_refusals_of_other_modes(flags, message, tmp_path, without_tensorflow):
    (tmp_path / "data").mkdir()
    assert message in refusal(*flags, cwd=tmp_path, env=without_tensorflow)


def test_help_has_the_starters_flags(without_tensorflow):
    shown = run("--help", env=without_tensorflow).stdout.split()
    starters = """mode experiment_name train_dir gpu num_epochs learning_rate max_gradient_norm dropout batch_size
        hidden_size context_len question_len embedding_size glove_path print_every save_every eval_every keep data_dir
        ckpt_load_dir json_in_path json_out_path"""
    assert {f"--{name}" for name in starters.split()} <= set(shown)


def test_input_past_a_limit_is_refused_in_little_memory(tmp_path, without_tensorflow):
    def cap_memory_and_time():
        resource.setrlimit(resource.RLIMIT_DATA, (2**29,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (30,) * 2)

    with (tmp_path / "huge.json").open("wb") as file:
        file.truncate(2 * 10**9)
    (tmp_path / "deep.json").write_text("[" * 100_000)
    (tmp_path / "long.txt").write_text("a " * 3_000_000)
    options = {"cwd": tmp_path, "preexec_fn": cap_memory_and_time}
    options["env"] = without_tensorflow | {"OPENBLAS_NUM_THREADS": "1"}  # Each thread reserves memory.
    predict = "--mode=official_eval", "--ckpt_load_dir=bundled"
    assert "larger than the limit" in refusal(*predict, "--json_in_path=huge.json", **options)
    assert "nested" in refusal(*predict, "--json_in_path=deep.json", **options)
    assert "5,000,000" in refusal("--mode=ask", "--context_path=long.txt", **options)
    assert "50,000" in refusal("--mode=ask", "--context=Text", f"--question={'a ' * 30_000}", **options)
