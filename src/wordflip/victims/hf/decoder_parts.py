"""GPT-2, GPT-Neo and the Llama family, each described as the same few parts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from wordflip.neural.onednn import Layer, activated

_FIXED_ROTATIONS = ("default", "linear", "llama3", "yarn")
"""The other kinds depend on a text's length, so a prefix's keys would not carry over."""


@dataclass(frozen=True)
class Block:
    project: Callable[[torch.Tensor], Sequence[torch.Tensor]]
    """Normalises, then gives queries, keys and values, each as (tokens, heads, head size)."""
    scale: float
    window: int | None
    """How many tokens back attention reaches, if not all the way."""
    mix: Layer
    feed_forward: Layer


@dataclass(frozen=True)
class Parts:
    words: Layer
    positions: Layer | None
    rotation: Any
    """Gives the cosines and sines that stand in for learned positions."""
    blocks: Sequence[Block]
    norm: Layer


def decoder_parts(model: Any) -> Parts | None:
    config, body = model.config, model.base_model
    if config.model_type in ("gpt2", "gpt_neo"):
        block = _gpt2_block if config.model_type == "gpt2" else _neo_block
        return Parts(body.wte, body.wpe, None, [block(layer) for layer in body.h], body.ln_f)
    if config.model_type in ("llama", "mistral", "qwen2", "qwen3"):
        if body.rotary_emb.rope_type not in _FIXED_ROTATIONS:
            return None
        blocks = [_llama_block(layer, config) for layer in body.layers]
        return Parts(body.embed_tokens, None, body.rotary_emb, blocks, body.norm)
    return None


def _gpt_feed_forward(layer: Any) -> Layer:
    expand = activated(layer.mlp.c_fc, layer.mlp.act)
    return lambda x: layer.mlp.c_proj(expand(layer.ln_2(x)))


def _gpt2_block(layer: Any) -> Block:
    attention = layer.attn

    def project(x: torch.Tensor) -> Sequence[torch.Tensor]:
        fused: torch.Tensor = attention.c_attn(layer.ln_1(x))
        return fused.view(len(x), 3, -1, attention.head_dim).unbind(1)

    return Block(project, attention.scaling, None, attention.c_proj, _gpt_feed_forward(layer))


def _heads(attention: Any, x: torch.Tensor) -> list[torch.Tensor]:
    layers = (attention.q_proj, attention.k_proj, attention.v_proj)
    return [layer(x).view(len(x), -1, attention.head_dim) for layer in layers]


def _neo_block(layer: Any) -> Block:
    attention = layer.attn.attention
    return Block(
        lambda x: _heads(attention, layer.ln_1(x)),
        1.0,  # GPT-Neo does not scale its attention
        attention.config.window_size if attention.attention_type == "local" else None,
        attention.out_proj,
        _gpt_feed_forward(layer),
    )


def _llama_block(layer: Any, config: Any) -> Block:
    attention = layer.self_attn

    def project(x: torch.Tensor) -> Sequence[torch.Tensor]:
        query, key, value = _heads(attention, layer.input_layernorm(x))
        if config.model_type == "qwen3":
            query, key = attention.q_norm(query), attention.k_norm(key)
        return query, key, value

    windowed = config if config.model_type == "mistral" else attention
    return Block(
        project,
        attention.scaling,
        getattr(windowed, "sliding_window", None),
        attention.o_proj,
        lambda x: layer.mlp(layer.post_attention_layernorm(x)),
    )
