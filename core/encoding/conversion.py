"""Rewrites a checkpoint of the BERT family for CTranslate2, in 8 bits, with no PyTorch.

Only JSON and safetensors are read, so a checkpoint can run no code.
"""

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from ctranslate2.specs import common_spec, transformer_spec
from safetensors import SafetensorError, safe_open
from tokenizers import Tokenizer

from sensestream.core.arrays import Floats
from sensestream.core.errors import EncoderError
from .files import CONFIG, HEAD, SHAPE, TOKENIZER, WEIGHTS, Shape


class _Names(NamedTuple):
    """What an architecture calls its weights."""

    layer: str
    attention: tuple[str, str, str, str, str]
    """The queries, keys and values; the output; its normalisation."""
    feed_forward: tuple[str, str, str]
    head: tuple[str, str, str]
    """The language-model head's transform, normalisation and bias."""
    first_position: int = 0


_BERT = _Names(
    "encoder.layer.{}.",
    (
        *("attention.self.query", "attention.self.key", "attention.self.value"),
        *("attention.output.dense", "attention.output.LayerNorm"),
    ),
    ("intermediate.dense", "output.dense", "output.LayerNorm"),
    ("cls.predictions.transform.dense", "cls.predictions.transform.LayerNorm", "cls.predictions"),
)
_ROBERTA = _BERT._replace(head=("lm_head.dense", "lm_head.layer_norm", "lm_head"), first_position=2)
_DISTILBERT = _Names(
    "transformer.layer.{}.",
    ("attention.q_lin", "attention.k_lin", "attention.v_lin", "attention.out_lin", "sa_layer_norm"),
    ("ffn.lin1", "ffn.lin2", "output_layer_norm"),
    ("vocab_transform", "vocab_layer_norm", "vocab_projector"),
)
_ARCHITECTURES = {"bert": _BERT, "distilbert": _DISTILBERT}
_ARCHITECTURES |= dict.fromkeys(["roberta", "xlm-roberta", "camembert"], _ROBERTA)


class _Weights:
    """By name, with or without the architecture's prefix. Each is read when it is asked for."""

    def __init__(self, file: Any) -> None:
        self._file, self._keys = file, {}
        for key in file.keys():  # noqa: SIM118, as it is no dict
            name = key.replace(".gamma", ".weight").replace(".beta", ".bias")
            prefix, _, rest = name.partition(".")
            self._keys[rest if prefix in ("bert", "distilbert", "roberta") else name] = key

    def __contains__(self, name: str) -> bool:
        return name in self._keys

    def __getitem__(self, name: str) -> Floats:
        return np.asarray(self._file.get_tensor(self._keys[name]), np.float32)

    def pair(self, *names: str) -> tuple[Floats, Floats]:
        """The weight and bias of a layer, or of several as one."""
        weight, bias = (
            np.concatenate([self[f"{name}.{part}"] for name in names])
            for part in ("weight", "bias")
        )
        return weight, bias


def check_config(config: dict[str, Any], name: str) -> None:
    """Refuse what we cannot run, before its weights are fetched."""
    if (kind := config.get("model_type")) not in _ARCHITECTURES:
        raise EncoderError(
            f'The encoder {name} is of the type "{kind}". Take one of: {", ".join(_ARCHITECTURES)}.'
        )
    activation = config.get("hidden_act") or config.get("activation")
    if (activation, config.get("position_embedding_type", "absolute")) != ("gelu", "absolute"):
        raise EncoderError(
            f"The encoder {name} must use GELU and absolute positions, as BERT does."
        )


def convert(source: Path, target: Path, name: str) -> None:
    """From a folder as the hub has it, to one that `Encoder` loads."""
    try:
        config = json.loads((source / CONFIG).read_bytes())
        check_config(config, name)
        with safe_open(source / WEIGHTS, "numpy") as file:
            _write(config, _Weights(file), target)
    except KeyError as error:
        raise EncoderError(
            f"The encoder {name} lacks {error}. It must be a masked language model, with its head."
        ) from None
    except (SafetensorError, TypeError, ValueError) as error:
        raise EncoderError(f"The encoder {name} cannot be read: {error}.") from None
    try:
        Tokenizer.from_file(str(source / TOKENIZER))
    except Exception as error:  # the library has no error of its own
        raise EncoderError(f"The {TOKENIZER} of {name} cannot be read: {error}.") from None
    (target / TOKENIZER).write_bytes((source / TOKENIZER).read_bytes())


def _write(config: dict[str, Any], weights: _Weights, target: Path) -> None:
    names, pieces = (
        _ARCHITECTURES[config["model_type"]],
        weights["embeddings.word_embeddings.weight"],
    )
    transform, norm, output = names.head
    head = *weights.pair(transform), *weights.pair(norm), weights[f"{output}.bias"]
    np.savez(target / HEAD, *head, pieces.astype(np.float16))

    layers = config.get("num_hidden_layers") or config["n_layers"]
    encoder = transformer_spec.TransformerEncoderSpec(
        layers,
        config.get("num_attention_heads") or config["n_heads"],
        pre_norm=False,
        activation=common_spec.Activation.GELU,
        layernorm_embedding=True,
    )
    positions = weights["embeddings.position_embeddings.weight"][names.first_position :]
    if (segments := "embeddings.token_type_embeddings.weight") in weights:
        positions = positions + weights[segments][0]  # all our text is of the first type
    encoder.scale_embeddings, encoder.embeddings[0].weight = False, pieces
    encoder.position_encodings.encodings = positions
    first = encoder.layernorm_embedding
    first.gamma, first.beta = weights.pair("embeddings.LayerNorm")
    for number, layer in enumerate(encoder.layer):
        _fill_layer(layer, weights, names, number)
    model = transformer_spec.TransformerEncoderModelSpec(encoder)
    model.register_vocabulary(list(map(str, range(len(pieces)))))  # pieces are passed by number
    model.config.unk_token = "0"
    model.config.layer_norm_epsilon = config.get("layer_norm_eps", 1e-12)
    model.validate()
    model.optimize(quantization="int8")
    model.save(str(target))
    Shape(layers, pieces.shape[1], len(positions)).write(target / SHAPE)


def _fill_layer(layer: Any, weights: _Weights, names: _Names, number: int) -> None:
    prefix = names.layer.format(number)
    *inputs, output, attention_norm = (prefix + name for name in names.attention)
    widening, narrowing, final_norm = (prefix + name for name in names.feed_forward)
    attention, network = layer.self_attention, layer.ffn
    attention.linear[0].weight, attention.linear[0].bias = weights.pair(*inputs)
    attention.linear[1].weight, attention.linear[1].bias = weights.pair(output)
    attention.layer_norm.gamma, attention.layer_norm.beta = weights.pair(attention_norm)
    network.linear_0.weight, network.linear_0.bias = weights.pair(widening)
    network.linear_1.weight, network.linear_1.bias = weights.pair(narrowing)
    network.layer_norm.gamma, network.layer_norm.beta = weights.pair(final_norm)
