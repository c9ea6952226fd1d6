"""The peers, in PyTorch. Prints one JSON object. `run.py` calls this; it needs the peers' extra.

python benchmarks/peers.py twin
python benchmarks/peers.py distilbert DEV_FILE
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch

DISTILBERT = "distilbert/distilbert-base-cased-distilled-squad"
ROWS, QUESTION_TOKENS, FEATURES, UNITS = 48, 24, 80, 64
CONTEXT_TOKENS = (96, 112, 128, 160, 224)  # SQuAD's batches, from the 10th percentile to the 90th
# Without instructions for bfloat16, PyTorch's LSTM refuses it, and the rest is far slower.
DTYPES = (torch.float32, torch.bfloat16) if torch.ops.mkldnn._is_mkldnn_bf16_supported() else (torch.float32,)


class Twin(torch.nn.Module):
    """The `fast` network without its embeddings, its trilinear weights and its question pointers."""

    def __init__(self) -> None:
        super().__init__()
        width, bilstm = 2 * UNITS, partial(torch.nn.LSTM, hidden_size=UNITS, batch_first=True, bidirectional=True)
        self.encoder, self.modeling, self.self_rnn = bilstm(FEATURES), bilstm(width), bilstm(width)
        self.mix, self.self_mix = torch.nn.Linear(4 * width, width), torch.nn.Linear(3 * width, width)
        self.queries, self.keys = torch.nn.Linear(width, UNITS), torch.nn.Linear(width, UNITS)
        self.pointers = torch.nn.Linear(width, 2)

    def forward(self, context: torch.Tensor, question: torch.Tensor) -> torch.Tensor:
        (context, _), (question, _) = self.encoder(context), self.encoder(question)
        similarity = torch.bmm(context, question.transpose(1, 2))
        asked = torch.bmm(torch.softmax(similarity, 2), question)
        salient = torch.bmm(torch.softmax(similarity.amax(2), 1).unsqueeze(1), context)
        blended = torch.relu(self.mix(torch.cat([context, asked, context * asked, context * salient], 2)))
        states, _ = self.modeling(blended)
        weights = torch.softmax(torch.bmm(self.queries(states), self.keys(states).transpose(1, 2)), 2)
        attended = torch.bmm(weights, states)
        states, _ = self.self_rnn(
            blended + torch.relu(self.self_mix(torch.cat([states, attended, states * attended], 2)))
        )
        return self.pointers(states)


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def twin() -> dict[str, float]:
    """Training, in whichever precision is faster."""
    network = Twin()
    adam = torch.optim.Adam(network.parameters())
    targets = torch.zeros(ROWS, 2, dtype=torch.long)
    batches = [[torch.randn(ROWS, n, FEATURES) for n in (length, QUESTION_TOKENS)] for length in CONTEXT_TOKENS]

    def train(dtype: torch.dtype) -> None:
        for batch in batches:
            with torch.autocast("cpu", enabled=dtype == torch.bfloat16):
                logits = network(*batch)
            torch.nn.functional.cross_entropy(logits.float(), targets).backward()
            adam.step()
            adam.zero_grad()

    times = [[seconds(partial(train, dtype)) for _ in range(6)][1:] for dtype in DTYPES]
    return {"examples_per_second": ROWS * len(batches) / min(map(statistics.median, times))}


def distilbert(dev_path: str) -> dict[str, float]:
    """The tokenizer's and the model's time, in whichever precision is faster. Loading and span search are free."""
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(DISTILBERT)
    model = transformers.AutoModelForQuestionAnswering.from_pretrained(DISTILBERT).eval()
    articles = json.loads(Path(dev_path).read_bytes())["data"]
    pairs = [(q["question"], p["context"]) for article in articles for p in article["paragraphs"] for q in p["qas"]]
    pairs = sorted(pairs[:: max(len(pairs) // 128, 1)], key=lambda pair: len(pair[1]))

    @torch.inference_mode()
    def read(batch: list[tuple[str, str]]) -> None:
        questions, contexts = map(list, zip(*batch, strict=True))
        inputs = tokenizer(questions, contexts, padding=True, truncation=True, return_tensors="pt")
        model(inputs["input_ids"], inputs["attention_mask"])

    rates, latencies = [], []
    for dtype in DTYPES:
        model.to(dtype)
        read(pairs[:8])
        rates.append(len(pairs) / sum(seconds(partial(read, pairs[at : at + 8])) for at in range(0, len(pairs), 8)))
        latencies.append(statistics.median(seconds(partial(read, [pair])) for pair in pairs[2::5]))
    return {"questions_per_second": max(rates), "median_seconds": min(latencies)}


if __name__ == "__main__":
    print(json.dumps({"twin": twin, "distilbert": distilbert}[sys.argv[1]](*sys.argv[2:])))
