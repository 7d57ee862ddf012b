"""Loading a `transformers` model, and making sure that it is a causal language model."""

import inspect
import io
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr
from functools import partial
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers.activations import NewGELUActivation
from transformers.pytorch_utils import Conv1D

from lmlab import Array, InputError
from lmlab.neural import linear

_WINDOW_NAMES = ("max_position_embeddings", "max_seq_len", "max_target_positions")
_DEFAULT_WINDOW = 2048
_PROBE_LENGTH = 8
_ROUNDING = 5e-5  # of the largest logit; mixtures of experts round differently for other inputs
_FASTER: dict[type, Callable[[Any, torch.Tensor], torch.Tensor]] = {  # the same functions
    torch.nn.Linear: lambda layer, x: linear(x, layer.weight, layer.bias),
    Conv1D: lambda layer, x: linear(x, layer.weight.T, layer.bias),
    NewGELUActivation: lambda _, x: torch.nn.functional.gelu(x, approximate="tanh"),
}


@contextmanager
def quiet() -> Iterator[None]:
    """Hide transformers' advice, such as about padding, for the block only."""
    logger = logging.getLogger("transformers")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)


def load(folder: Path, name: str) -> Any:
    """The network in float32. `name` is what messages call it."""
    read_config(folder, name)
    with quiet(), redirect_stderr(io.StringIO()):  # its progress bar has only a global switch
        network, report = transformers.AutoModelForCausalLM.from_pretrained(
            folder,
            dtype=torch.float32,
            use_safetensors=True,
            trust_remote_code=False,
            attn_implementation="eager",  # a config could otherwise name a kernel to download
            output_loading_info=True,
        )
    if missing := sorted(report["missing_keys"]):
        raise _not_causal(name, f"its weights lack {missing[0]}")
    for module in network.modules():
        if faster := _FASTER.get(type(module)):
            module.forward = partial(faster, module)
    return network.eval()


def logits(network: Any, ids: torch.Tensor, needed: int = 0) -> torch.Tensor:
    """(lines, positions, vocabulary). If only the last `needed` positions are, the others may be
    left out."""
    return _forward(network, ids, needed, use_cache=False).logits


def advance(network: Any, ids: torch.Tensor, state: Any, kept: Array) -> tuple[torch.Tensor, Any]:
    """The logits after `ids`, which follow the rows `kept` of an earlier state; and the new state.
    That is None for a model that keeps no keys and values."""
    lines, cache = state or (0, None)
    if cache is not None and kept.tolist() != list(range(lines)):
        cache.reorder_cache(torch.as_tensor(kept, device=ids.device))
    name = "cache" if _takes(network, "cache") else "past_key_values"  # in earlier versions
    output = _forward(network, ids, 1, use_cache=True, **({name: cache} if state else {}))
    cache = getattr(output, name, None)
    return output.logits[:, -1], (len(ids), cache) if hasattr(cache, "reorder_cache") else None


def _forward(network: Any, ids: torch.Tensor, needed: int, **options: Any) -> Any:
    if _takes(network, "logits_to_keep"):
        options["logits_to_keep"] = needed
    with quiet(), torch.no_grad():
        return network(input_ids=ids, **options)


def _takes(network: Any, argument: str) -> bool:
    return argument in inspect.signature(network.forward).parameters


def require_causal(network: Any, ids: list[int], name: str) -> None:
    """Change the second half of a line of these ids. The first half's logits must stay."""
    length = min(_PROBE_LENGTH, _longest_window(network) or _PROBE_LENGTH)
    line = [ids[position * len(ids) // length] for position in range(length)]
    half = length // 2
    changed = line[:half] + line[: length - half]
    before, after = (logits(network, torch.tensor([x]))[0, :half] for x in (line, changed))
    if (before - after).abs().max() > _ROUNDING * before.abs().max():
        raise _not_causal(name, "its predictions depend on later tokens")


def window(network: Any, given: int | None) -> int:
    longest = _longest_window(network)
    if longest and given and given > longest:
        raise InputError(f"hf:context={given} is more than the model's {longest}")
    return given or min(longest or _DEFAULT_WINDOW, _DEFAULT_WINDOW)


def _longest_window(network: Any) -> int | None:
    """The most tokens that the model can read at once, if it has a limit."""
    config = network.config.get_text_config()
    sizes = [getattr(config, name, None) or 0 for name in _WINDOW_NAMES]
    longest = next((size for size in sizes if size > 0), None)
    for name, module in network.named_modules():
        padding = getattr(module, "padding_idx", None)
        if longest and name.endswith("position_embeddings") and padding is not None:
            return longest - padding - 1  # RoBERTa counts positions from after its padding id
    return longest


def read_config(folder: Path, name: str) -> Any:
    """The config, unless it shows already that the model is not causal."""
    try:
        with quiet():
            config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"transformers cannot read the config.json of {name}: {cause}") from None
    if config.is_encoder_decoder:
        raise _not_causal(name, f"{config.model_type} is an encoder-decoder")
    if type(config) not in transformers.MODEL_FOR_CAUSAL_LM_MAPPING:
        raise _not_causal(name, f"{config.model_type} does not predict the next token")
    return config


def _not_causal(name: str, cause: str) -> InputError:
    return InputError(f"{name} is not a causal language model: {cause}")
