"""Keras layers for reading comprehension. They know tensors, and nothing of SQuAD or files.

Masks are passed explicitly: [batch, length] booleans, true on tokens, with the padding last in each row.
"""

from squad_reader.layers.attention import AttentionFlow, BiDAF, DotAttention
from squad_reader.layers.embeddings import CharacterEncoder, ScalarMix
from squad_reader.layers.linear import Dense
from squad_reader.layers.pointers import JointSpanScorer, Pointer, QuestionPointer
from squad_reader.layers.recurrent import BidirectionalRNN
from squad_reader.layers.self_attention import AdditiveSelfAttention, ScaledDotSelfAttention, SelfAttention

__all__ = [
    "AdditiveSelfAttention",
    "AttentionFlow",
    "BiDAF",
    "BidirectionalRNN",
    "CharacterEncoder",
    "Dense",
    "DotAttention",
    "JointSpanScorer",
    "Pointer",
    "QuestionPointer",
    "ScalarMix",
    "ScaledDotSelfAttention",
    "SelfAttention",
]
