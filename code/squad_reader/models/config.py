"""Every setting of a network and of its training. Each field is also a flag, and its default is the starter's."""

from collections.abc import Iterable
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from squad_reader.data.sources import Sources
from squad_reader.errors import UserError
from squad_reader.files import nearest
from squad_reader.models.slots import ATTENTIONS

Count = Annotated[int, Meta(ge=0, le=10**9)]
Size = Annotated[int, Meta(ge=1, le=10**6)]
Share = Annotated[float, Meta(ge=0, lt=1)]
Positive = Annotated[float, Meta(gt=0, le=1e30)]


def about(description: str) -> Meta:
    """A field's line in `--help`."""
    return Meta(description=description)


class Architecture(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A choice for each of the network's slots: all that prediction needs to know."""

    embeddings: Annotated[Literal["glove", "learned", "none"], about("Frozen vectors, or trained ones")] = "glove"
    embedding_size: Annotated[Size, about("The width of the word vectors")] = 100
    tuned_words: Annotated[Count, about("How many common words get a trained offset to their frozen vector")] = 0
    char_size: Annotated[Count, about("The width of a convolution over each word's characters; 0 for none")] = 0
    contextual_model: Annotated[str, about("A frozen BERT-family encoder: a Hugging Face id or a folder")] = ""
    contextual_layers: Annotated[tuple[Count, ...], about("Up to three of its layers to mix, as in 3,4,5")] = ()
    word_features: Annotated[bool, about("Tell each word's shape, suffix and rarity")] = False
    match_features: Annotated[bool, about("Tell each word whether the other text has it, or one like it")] = False
    cell: Annotated[Literal["gru", "lstm"], about("The recurrent cell")] = "gru"
    hidden_size: Annotated[Size, about("The RNNs' width per direction")] = 200
    attention: Annotated[str, about(f"From the context to the question: {', '.join(ATTENTIONS)}")] = "dot"
    mix: Annotated[Literal["none", "linear", "relu"], about("A dense layer after the attention")] = "none"
    mix_size: Annotated[Count, about("Its width; 0 for twice hidden_size")] = 0
    modeling_layers: Annotated[Count, about("How many RNNs follow it")] = 0
    self_attention: Annotated[Literal["none", "rnet", "scaled_dot"], about("Self-attention, with its RNN")] = "none"
    self_attention_size: Annotated[Size, about("The width of its queries and keys, and of R-Net's GRU")] = 75
    decoder: Annotated[Literal["none", "dense", "rnn", "flow"], about("What the two pointers read")] = "dense"
    pointer: Annotated[Literal["linear", "question"], about("Whether the pointers consult the question")] = "linear"
    span_head: Annotated[Literal["independent", "joint"], about("Two softmaxes, or one over spans")] = "independent"
    max_answer_len: Annotated[Count, about("The longest answer, in tokens; 0 for no limit")] = 20
    context_len: Annotated[Size, about("The window, in tokens; a longer context is read in several")] = 600

    @property
    def mixed_size(self) -> int:
        """The width of the mix."""
        return self.mix_size or 2 * self.hidden_size

    def check(self) -> None:
        """Refuse an impossible combination, with the reason."""
        if self.attention not in ATTENTIONS:
            hint = nearest(self.attention, ATTENTIONS)
            raise UserError(f"--attention={self.attention} is not one of {', '.join(ATTENTIONS)}.{hint}")
        if self.embeddings == "none" and not self.contextual_model:
            raise UserError("--embeddings=none leaves the network no words to read. Add --contextual_model.")
        if self.contextual_layers and not self.contextual_model:
            raise UserError("--contextual_layers chooses among an encoder's layers. Add --contextual_model.")
        if len(self.contextual_layers) > min(len(set(self.contextual_layers)), 3):
            raise UserError("--contextual_layers has too many layers, or one twice. Choose up to three different ones.")
        if self.span_head == "joint" and not self.max_answer_len:
            raise UserError("--span_head=joint scores a band of spans, which needs a width. Set --max_answer_len.")
        if self.decoder == "flow" and not self.modeling_layers and self.self_attention == "none":
            raise UserError("--decoder=flow joins the attention's output to an RNN's over it. Set --modeling_layers=1.")
        if self.decoder == "rnn" and self.mixed_size % 2:
            raise UserError("--decoder=rnn gives each direction half of the mix's width. Make --mix_size even.")


# The parts of an architecture that shape no weight, so that a flag may change them in a trained reader. The last says
# where the encoder is now; its fingerprint tells whether it is the same one.
ADJUSTABLE = {"context_len", "max_answer_len", "contextual_model"}


class Settings(Architecture, frozen=True, kw_only=True):
    """An architecture, how to train it, and on what: the contents of an experiment's flags.json."""

    model: Annotated[str, about("The preset, which gives every setting that you do not")] = "fast"
    init_from: Annotated[str, about("A checkpoint to fine-tune, or 'bundled'")] = ""

    data_dir: Annotated[str, about("The folder of the data and of GloVe, by default data/; or 'sample'")] = ""
    train_path: Annotated[str, about("Your own training questions: SQuAD JSON or JSON Lines")] = ""
    dev_path: Annotated[str, about("Your own dev questions; by default a tenth of your paragraphs")] = ""
    glove_path: Annotated[str, about("A text file of vectors, by default DATA_DIR/glove.6B.SIZEd.txt")] = ""

    seed: Annotated[Count, about("Seeds the weights, the batches and the dropout")] = 0
    num_epochs: Annotated[Count, about("The schedule's length; 0 trains at a constant rate until Ctrl-C")] = 0
    max_steps: Annotated[Count, about("The schedule's length in steps, in place of num_epochs")] = 0
    min_steps: Annotated[Count, about("Lengthens a preset's schedule on a small data set")] = 200
    batch_size: Annotated[Size, about("Examples per step, over all devices")] = 100
    optimizer: Annotated[Literal["adam", "muon"], about("Muon trains the matrices, and Adam the rest")] = "adam"
    learning_rate: Annotated[Positive, about("The peak rate")] = 0.001
    weight_decay: Annotated[Share, about("Shrinks the matrices each step by this times the rate")] = 0.0
    weight_averaging: Annotated[Share, about("The decay of a moving average to predict with; 0 for none")] = 0.0
    max_gradient_norm: Annotated[Positive, about("Gradients are clipped to this norm")] = 5.0
    dropout: Annotated[Share, about("The share dropped")] = 0.15
    drop_inputs: Annotated[bool, about("Drop from the embeddings and the attention too, not only after RNNs")] = True
    question_len: Annotated[Size, about("Questions are cut to this many tokens, in training only")] = 30
    short_share: Annotated[Share, about("The share of the steps, at the start, that train on short windows")] = 0.0
    short_len: Annotated[Size, about("The length of those windows around the answer")] = 64
    distractors: Annotated[Share, about("The share of questions also asked of a paragraph without the answer")] = 0.0
    calibration_size: Annotated[Count, about("Training questions held out to calibrate the scores")] = 0

    print_every: Annotated[Size, about("Steps between lines of the log")] = 1
    save_every: Annotated[Size, about("Steps between checkpoints")] = 500
    eval_every: Annotated[Size, about("Steps between evaluations")] = 500
    eval_size: Annotated[Count, about("Dev questions in each evaluation but the last; 0 for all")] = 1000
    keep: Annotated[Count, about("How many of the latest checkpoints to keep; 0 keeps all")] = 1

    @property
    def architecture(self) -> Architecture:
        """The part that a checkpoint records."""
        return Architecture(**{name: getattr(self, name) for name in Architecture.__struct_fields__})

    @property
    def sources(self) -> Sources:
        """The part that says where the data is."""
        return Sources(**{name: getattr(self, name) for name in Sources.__dataclass_fields__})

    def check(self) -> None:
        super().check()
        if self.glove_path and self.embeddings != "glove":
            raise UserError(f"--glove_path has no use with --embeddings={self.embeddings}. Add --embeddings=glove.")


def replaced(settings: Settings, changes: dict) -> Settings:
    """`settings` with these changes. A length in epochs or in steps replaces the whole of the earlier schedule's."""
    if changes.keys() & {"num_epochs", "max_steps"}:
        changes = {"max_steps": 0, "min_steps": 0} | changes
    return msgspec.structs.replace(settings, **changes)


def differences(saved: Architecture, given: dict, names: Iterable[str]) -> str:
    """The flags among `names` that contradict what is saved, in words; "" if none does."""
    return "; ".join(
        f"--{name}={getattr(saved, name)}, not {given[name]}"
        for name in sorted(given.keys() & names)
        if given[name] != getattr(saved, name)
    )


def misfits(saved: Architecture, given: dict) -> str:
    """The flags that do not fit a trained reader's weights, in words."""
    fixed = set(Architecture.__struct_fields__) - ADJUSTABLE
    if not (saved.contextual_model and given.get("contextual_model")):
        fixed.add("contextual_model")
    return differences(saved, given, fixed)
