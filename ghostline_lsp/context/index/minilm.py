"""A sentence-embedding model that runs here, through onnxruntime."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

MAX_TOKENS = 256
FILES = ("tokenizer.json", "onnx/model_quantized.onnx")


class LocalModel:
    """Making and using it both block."""

    def __init__(self, name: str) -> None:
        """`name` is a folder, or a model on Hugging Face that is downloaded once."""
        tokenizer, weights = (_locate(name, file) for file in FILES)
        self._tokenizer = Tokenizer.from_file(tokenizer).compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # the other cores are the user's
        self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])

    def embed(self, texts: Sequence[str]) -> list[NDArray[np.float32]]:
        return [self._embed(text) for text in texts]

    def _embed(self, text: str) -> NDArray[np.float32]:
        encoded = self._tokenizer.encode(text, padding=None, truncation=Truncation(MAX_TOKENS))
        ids = np.array([encoded.ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        states = self._session.run(
            None, {part.name: inputs[part.name] for part in self._session.get_inputs()}
        )[0]
        return np.asarray(states[0].mean(axis=0), dtype=np.float32)


def _locate(name: str, file: str) -> str:
    if (folder := Path(name).expanduser()).is_dir():
        return str(folder / file)
    try:
        return hf_hub_download(name, file, local_files_only=True)
    except FileNotFoundError:
        return hf_hub_download(name, file)
