"""Exports architectures from torchvision, timm and transformers, as users do.

    zoo.py FOLDER [NAME...]

writes NAME.pt2, and NAME.npz with input_N and output_N from eager PyTorch. A
model with dynamic sizes has alt_input_N and alt_output_N too. Weights are
random and configurations small, so nothing is downloaded.
"""

import sys
import warnings
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import timm
import torch
import transformers
from torch.export import Dim
from torchvision import models


@dataclass
class Case:
    model: torch.nn.Module
    inputs: tuple
    alt_inputs: tuple = ()  # sizes that differ from those of `inputs` are dynamic


class Outputs(torch.nn.Module):
    """Passes inputs by name, if there are names, and returns the first output."""

    def __init__(self, model, names=()):
        super().__init__()
        self.model, self.names = model, names

    def forward(self, *inputs):
        if self.names:
            result = self.model(**dict(zip(self.names, inputs, strict=True)))
        else:
            result = self.model(*inputs)
        return next(iter(result.values())) if isinstance(result, dict) else result[-1]


def image(size, batch=1):
    return torch.randn(batch, 3, size, size)


def vision(build, size=64, **options):
    return lambda: Case(build(**options), (image(size),))


def from_timm(name, size=64, **options):
    return vision(partial(timm.create_model, name, num_classes=10), size, **options)


def hugging_face(name, inputs, alt_inputs=None, dtype=torch.float32, **options):
    def build():
        config = transformers.AutoConfig.for_model(name, **options)
        config.use_cache = False
        model = transformers.AutoModel.from_config(config).to(dtype)
        given = inputs()
        alt = tuple(alt_inputs().values()) if alt_inputs else ()
        return Case(Outputs(model, list(given)), tuple(given.values()), alt)

    return build


def tokens(batch=2, length=12):
    mask = torch.ones(batch, length, dtype=torch.int64)
    mask[-1, -3:] = 0
    return {"input_ids": torch.randint(3, 100, mask.shape), "attention_mask": mask}


def translation():
    return tokens() | {"decoder_input_ids": torch.randint(3, 100, (2, 5))}


def pixels(size=32):
    return lambda: {"pixel_values": image(size)}


LAYERS = {
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 1,
    "num_attention_heads": 4,
}
WORDS = {"vocab_size": 100, "pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
GROUPED = {"num_key_value_heads": 2, "head_dim": 8}
SEQ2SEQ = WORDS | {
    "d_model": 32,
    "encoder_layers": 1,
    "decoder_layers": 1,
    "encoder_attention_heads": 4,
    "decoder_attention_heads": 4,
    "encoder_ffn_dim": 64,
    "decoder_ffn_dim": 64,
}
SWIN = {
    "patch_size": [4, 4],
    "embed_dim": 16,
    "depths": [2, 1],
    "num_heads": [2, 4],
    "window_size": [4, 4],
    "num_classes": 10,
}


def text(name, **options):
    return hugging_face(name, tokens, **LAYERS | WORDS | options)


def convnext():
    block = models.convnext.CNBlockConfig
    return models.ConvNeXt([block(16, 32, 1), block(32, None, 1)], layer_scale=1.0)


def mvit():
    block = models.video.mvit.MSBlockConfig
    kernel = [3, 3, 3]
    model = models.video.MViT(
        spatial_size=(32, 32),
        temporal_size=4,
        block_setting=[
            block(2, 16, 32, kernel, kernel, [1, 1, 1], [1, 2, 2]),
            block(2, 32, 32, kernel, kernel, [1, 2, 2], [1, 2, 2]),
        ],
        residual_pool=True,
        residual_with_cls_embed=False,
        rel_pos_embed=True,
        proj_after_attn=True,
    )
    return Case(model, (torch.randn(1, 3, 4, 32, 32),))


class Flow(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.raft = models.optical_flow.raft_small()

    def forward(self, first, second):
        return self.raft(first, second, num_flow_updates=1)[-1]


def lraspp():
    model = models.segmentation.lraspp_mobilenet_v3_large(weights_backbone=None)
    return Case(Outputs(model), (image(64),))


def shufflenet_dynamic():
    model = models.ShuffleNetV2([2, 2, 2], [8, 16, 32, 64, 64], num_classes=10)
    return Case(model, (image(64, 2),), (image(64, 3),))


TORCHVISION = {
    "convnext": vision(convnext),
    "densenet": vision(models.DenseNet, growth_rate=8, block_config=(2, 2)),
    "googlenet": vision(
        models.GoogLeNet, aux_logits=False, transform_input=True, init_weights=False
    ),
    "lraspp": lraspp,
    "maxvit": vision(
        models.MaxVit,
        input_size=(64, 64),
        stem_channels=16,
        partition_size=4,
        block_channels=[16, 32],
        block_layers=[1, 1],
        head_dim=8,
        stochastic_depth_prob=0.1,
    ),
    "mvit": mvit,
    "raft": lambda: Case(Flow(), (image(128), image(128))),
    "shufflenet_dynamic": shufflenet_dynamic,
    "swin": vision(models.SwinTransformer, 40, **SWIN),
    "swin_v2": vision(
        models.SwinTransformer,
        block=models.swin_transformer.SwinTransformerBlockV2,
        downsample_layer=models.swin_transformer.PatchMergingV2,
        **SWIN,
    ),
}

TIMM = {
    "cait": from_timm("cait_xxs24_224", img_size=64, depth=1),
    "convit": from_timm("convit_tiny", img_size=64, depth=2, local_up_to_layer=1),
    "edgenext": from_timm("edgenext_xx_small", depths=(1, 2, 2, 2)),
    "efficientvit": from_timm("efficientvit_b0"),
    "eva02": from_timm("eva02_tiny_patch14_224", 56, img_size=56, depth=1),
    "ghostnet": from_timm("ghostnet_050"),
    "mambaout": from_timm("test_mambaout"),
    "nfnet": from_timm("test_nfnet"),
    "poolformer": vision(timm.models.MetaFormer, depths=(1, 1), dims=(16, 32)),
    "resnet_blur": from_timm("resnetblur18", layers=(1, 1, 1, 1), channels=(16,) * 4),
    "sequencer": from_timm("sequencer2d_s", 28, layers=[1, 1, 1, 1]),
    "tf_efficientnet": from_timm("test_efficientnet_evos", pad_type="same"),
    "tnt": from_timm("tnt_s_patch16_224", 32, img_size=32, depth=1),
    "volo": vision(
        timm.models.VOLO,
        layers=(1, 1, 1, 1),
        img_size=64,
        embed_dims=(16, 32, 32, 32),
        num_heads=(2, 4, 4, 4),
        stem_hidden_dim=16,
    ),
    "xcit": from_timm("xcit_nano_12_p16_224", depth=1),
}

TRANSFORMERS = {
    "bart": hugging_face("bart", translation, **SEQ2SEQ),
    "beit": hugging_face(
        "beit", pixels(), image_size=32, use_relative_position_bias=True, **LAYERS
    ),
    "bloom": hugging_face("bloom", tokens, hidden_size=32, n_layer=1, **WORDS),
    "clip_text": text("clip_text_model"),
    "convbert": text("convbert", embedding_size=32),
    "deberta": text(
        "deberta-v2",
        relative_attention=True,
        position_buckets=8,
        pos_att_type=["p2c", "c2p"],
    ),
    "dinov2": hugging_face("dinov2", pixels(42), image_size=56, **LAYERS),
    "falcon": text("falcon"),
    "gemma2_bf16": text("gemma2", dtype=torch.bfloat16, **GROUPED),
    "gptj": hugging_face(
        "gptj", tokens, n_embd=32, n_layer=1, n_head=4, rotary_dim=4, **WORDS
    ),
    "mamba": hugging_face(
        "mamba", partial(tokens, 1, 4), hidden_size=16, num_hidden_layers=1, **WORDS
    ),
    "qwen3_dynamic": text("qwen3", alt_inputs=partial(tokens, 3, 7), **GROUPED),
    "roberta_f16": text("roberta", dtype=torch.float16),
    "segformer": hugging_face("segformer", pixels(64), depths=[1] * 4),
    "swin2sr": hugging_face(
        "swin2sr", pixels(16), embed_dim=16, depths=[2], num_heads=[2], window_size=4
    ),
    "t5": hugging_face(
        "t5", translation, d_model=32, d_kv=8, d_ff=64, num_layers=1, **WORDS
    ),
    "wav2vec2": hugging_face(
        "wav2vec2",
        lambda: {"input_values": torch.randn(1, 800)},
        conv_dim=[16] * 7,
        num_conv_pos_embeddings=16,
        **LAYERS,
    ),
    "whisper": hugging_face(
        "whisper",
        lambda: {
            "input_features": torch.randn(1, 80, 32),
            "decoder_input_ids": torch.randint(3, 100, (1, 5)),
        },
        max_source_positions=16,
        **SEQ2SEQ,
    ),
    "xlnet": hugging_face(
        "xlnet", tokens, d_model=32, n_layer=1, n_head=4, d_inner=64, **WORDS
    ),
}

MODELS = TORCHVISION | TIMM | TRANSFORMERS


def shake(model):
    """Many layers start as zeros or ones, which would hide mistakes."""
    for name, tensor in [*model.named_parameters(), *model.named_buffers()]:
        is_learnt = tensor.requires_grad or "running_" in name
        if is_learnt and tensor.numel() and tensor.min() == tensor.max():
            tensor.data += torch.rand_like(tensor) * 0.2


def answers(model, prefix, inputs):
    with torch.no_grad():
        output = model(*inputs)
    assert output.isfinite().all() and output.std() > 0
    name = f"{prefix}output_0"
    if output.dtype == torch.bfloat16:  # NumPy has no such dtype
        name, output = name + "_bf16", output.view(torch.uint16)
    arrays = {f"{prefix}input_{i}": x.numpy() for i, x in enumerate(inputs)}
    return arrays | {name: output.numpy()}


def export(name, folder):
    """Writes one model and its answers, and returns the two paths."""
    torch.manual_seed(0)
    case = MODELS[name]()
    model = case.model.eval()
    shake(model)
    shapes = torch.export.ShapesCollection()
    for x, alt in zip(case.inputs, case.alt_inputs, strict=False):
        shapes[x] = {i: Dim.DYNAMIC for i in range(x.dim()) if x.size(i) != alt.size(i)}
    arrays = answers(model, "", case.inputs)
    if case.alt_inputs:
        arrays |= answers(model, "alt_", case.alt_inputs)
    program = torch.export.export(
        model, case.inputs, dynamic_shapes=shapes if case.alt_inputs else None
    )
    paths = Path(folder, name + ".pt2"), Path(folder, name + ".npz")
    paths[0].parent.mkdir(parents=True, exist_ok=True)
    torch.export.save(program, paths[0])
    np.savez(paths[1], **arrays)
    return paths


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for name in sys.argv[2:] or MODELS:
        export(name, sys.argv[1])
