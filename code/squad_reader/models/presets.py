"""The models, as data. Each lists only what differs from the one that it starts from; docs/models.md explains them."""

from msgspec.structs import replace

from squad_reader.errors import UserError
from squad_reader.files import nearest
from squad_reader.models.config import Settings

# The course starter, and Pearson, Creme and Lenain's additions to it.
baseline = Settings(model="baseline", num_epochs=8)
selfattn = replace(baseline, model="selfattn", self_attention="rnet", num_epochs=4)
bidaf = replace(baseline, model="bidaf", attention="bidaf", dropout=0.2, num_epochs=6)
bidaf_selfattn = replace(
    selfattn,
    model="bidaf_selfattn",
    cell="lstm",
    attention="bidaf",
    dropout=0.2,
    batch_size=20,
    learning_rate=5e-4,
    context_len=450,
    eval_every=2000,
)

# Guo's two models.
_guo = Settings(cell="lstm", hidden_size=100, question_len=60, learning_rate=0.01, drop_inputs=False, num_epochs=3)
mix_2d = replace(_guo, model="mix_2d", mix="linear", mix_size=200, decoder="rnn", dropout=0.1)
mix_4d = replace(mix_2d, model="mix_4d", mix_size=400, dropout=0.15, learning_rate=0.005)
flow_dot = replace(_guo, model="flow_dot", attention="flow_dot", modeling_layers=1, decoder="flow", dropout=0.2)
flow_trilinear = replace(flow_dot, model="flow_trilinear", attention="flow_trilinear")

# Ours.
fast = Settings(
    model="fast",
    embedding_size=50,
    tuned_words=1000,
    word_features=True,
    match_features=True,
    cell="lstm",
    hidden_size=64,
    attention="bidaf",
    mix="relu",
    modeling_layers=1,
    self_attention="scaled_dot",
    self_attention_size=64,
    decoder="none",
    pointer="question",
    context_len=300,
    num_epochs=2,
    batch_size=64,
    optimizer="muon",
    learning_rate=0.012,
    weight_decay=0.05,
    dropout=0.0,
    short_share=0.75,
    short_len=48,
    eval_every=1000,
)
accurate = replace(
    fast,
    model="accurate",
    char_size=48,
    hidden_size=96,
    dropout=0.1,
    learning_rate=0.008,
    weight_averaging=0.998,
    num_epochs=8,
    short_share=0.85,
    eval_every=3000,
)
contextual = replace(
    fast,
    model="contextual",
    embeddings="none",
    tuned_words=0,
    contextual_model="sentence-transformers/all-MiniLM-L6-v2",
    hidden_size=96,
    dropout=0.1,
    distractors=0.25,
    calibration_size=1500,
    num_epochs=4,
    short_share=0.82,
    eval_every=3000,
)

PRESETS = {
    preset.model: preset
    for preset in (
        *(fast, accurate, contextual),
        *(baseline, selfattn, bidaf, bidaf_selfattn),
        *(mix_2d, mix_4d, flow_dot, flow_trilinear),
    )
}


def find_preset(name: str) -> Settings:
    """The preset of this name."""
    if name not in PRESETS:
        raise UserError(f"--model={name} is not one of {', '.join(PRESETS)}.{nearest(name, PRESETS)}")
    return PRESETS[name]


def for_fine_tuning(preset: Settings) -> Settings:
    """A gentler schedule, for a network that this preset has already trained."""
    return replace(preset, learning_rate=preset.learning_rate / 5, num_epochs=2, min_steps=50, short_share=0.0)
