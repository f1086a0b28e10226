# RUN: rm -rf %t && %python %s %t
"""Fourier transforms and complex arithmetic, on XNNPACK and on the host."""

import torch
from delegated import dynamic, same
from device_checks import run_checks
from torch import fft, randn
from torch.nn import functional as F


def both(forms, *inputs, **options):
    same(forms, *inputs, **options)
    program = same(forms, *inputs, flags=(), **options)
    assert options.get("core") or "_fft_" not in str(program)


def check_transforms():
    forms = [
        fft.rfft,
        lambda x: fft.rfft(x, 9, 1, "ortho"),
        lambda x: fft.fft(x, 5, norm="forward"),
        lambda x: fft.ifft(fft.rfft(x), dim=0),
        lambda x: fft.irfft(fft.rfft(x) * 2j),
        lambda x: fft.irfft(fft.rfft(x), 15, norm="forward"),
        lambda x: fft.irfft2(fft.rfft2(x, norm="ortho")[..., :3], (4, 9)),
        lambda x: fft.irfftn(fft.rfftn(x, (4, -1), (2, 0)), dim=(0, 1)),
        lambda x: fft.ifftn(fft.fft2(x), (3, 7)),
        lambda x: fft.ifft2(fft.fftn(x)).real,
        lambda x: fft.rfft(-x.abs())[..., 0].angle(),
    ]
    for core in False, True:
        both(forms, randn(3, 6, 12), atol=1e-4, host="complex atan2", core=core)


def check_long_transforms():
    forms = [
        lambda x, n=n: fft.rfft(x, n, norm="ortho").abs()
        for n in (521, 1024, 4000, 4099)
    ]
    forms += [lambda x, n=n: fft.irfft(fft.rfft(x, n), n) for n in (1001, 2048, 2062)]
    both(forms, randn(2, 3000), calls=[(randn(3, 3000),)], **dynamic(0))
    same(forms[1:2], randn(1024).double(), flags=(), atol=1e-12, rtol=0)


def check_dynamic_lengths():
    forms = [
        lambda x: fft.rfft(x, 16).abs(),
        lambda x: fft.rfft(x, 64).abs(),
        lambda x: fft.rfft(x, norm="ortho").abs(),
        lambda x: fft.irfft(fft.rfft(x) * 2j),
        lambda x: fft.irfft(fft.rfft(x, 2 * x.shape[1]) ** 2 / 9, x.shape[1]),
        lambda x: fft.ifft2(fft.fft2(x) * x).imag,
        lambda x: fft.hfft(fft.ihfft(x), norm="forward"),
    ]
    host = "sym_size size slice"
    options = {"calls": [(randn(2, 31),), (randn(2, 18),)], "host": host, **dynamic(1)}
    same(forms[:2], randn(2, 20), atol=1e-4, **options)
    for core in False, True:
        same(forms, randn(2, 20), atol=1e-4, flags=(), core=core, **options)


def check_filter_design():
    times = torch.arange(-16, 17) / 4
    forms = [
        lambda x: x * torch.sinc(times) * torch.kaiser_window(33, False, 8.0),
        lambda x: x * torch.signal.windows.kaiser(33),
        lambda x: fft.fftshift(fft.fft(x) * fft.fftfreq(33, 0.5), 1).abs(),
    ]
    both(forms, randn(2, 33))


def spectrum(x, size=16, hop=6, used=None, **options):
    window = torch.hamming_window(used or size)
    return torch.stft(x, size, hop, used, window, return_complex=True, **options)


def signal(z, size=16, hop=6, used=None, **options):
    window = torch.hamming_window(used or size)
    return torch.istft(z * (0.5 + 1j), size, hop, used, window, **options)


def check_short_time_transforms():
    forms = [
        lambda x: spectrum(x).abs().pow(2),
        lambda x: torch.view_as_real(spectrum(x[0], 15, 20, onesided=False)),
        lambda x: spectrum(x, 16, 4, 11, center=False, normalized=True).imag,
        lambda x: torch.stft(x, 8, pad_mode="constant", return_complex=False),
        lambda x: signal(spectrum(x)),
        lambda x: signal(spectrum(x[0], 15, 4, 12), 15, 4, 12, length=80),
        lambda x: signal(spectrum(x, onesided=False), center=False, normalized=True),
        lambda x: signal(spectrum(x), length=130),
    ]
    both(forms, randn(2, 100), atol=1e-4)
    sizes = "sym_size size add sub mul floordiv"
    host = f"{sizes} slice view pad constant_pad_nd expand"
    options = {"calls": [(randn(2, 57),)], "host": host, **dynamic(1, most=200)}
    both(forms[:1], randn(2, 100), atol=1e-4, **options)
    calls = [(randn(2, 9, 5),)]
    vocoder = [lambda x: signal(torch.polar(x.exp(), x))]
    same(vocoder, randn(2, 9, 20), calls=calls, flags=(), **dynamic(2))


def check_arithmetic():
    table, index = randn(4, 600, dtype=torch.complex64), torch.tensor([2, 0])
    forms = [
        lambda z, x: z * table + z.conj() - x,
        lambda z, x: (x - z) / table.flip(0),
        lambda z, x: (z / x + 2j) / (1 - 3j),
        lambda z, x: z @ table.T,
        lambda z, x: torch.einsum("ab,cb->ac", z, table),
        lambda z, x: z.square().sum(0) + (z**2).mean(),
        lambda z, x: x * torch.exp(1j * x) - z.exp(),
        lambda z, x: torch.cat([z.chunk(2)[1], x, -z])[index],
        lambda z, x: torch.where(x > 0, z, table).t().reshape(3, -1),
        lambda z, x: F.pad(torch.complex(x, x[0]), (1, 2)),
        lambda z, x: x.to(torch.complex64) + z[0].angle(),
    ]
    forms = [
        lambda a, x, f=f: torch.view_as_real(f(torch.view_as_complex(a), x))
        for f in forms
    ]
    both(
        forms,
        randn(4, 600, 2),
        randn(4, 600),
        rtol=1e-4,
        atol=1e-4,
        host="gt where atan2",
    )
    z = torch.tensor([0, 3 + 4j, 1e30 - 1e30j, 1e-30j, -2e-25 + 1e-25j])
    forms = [torch.abs, lambda z: z[1:] / z[1:].conj()]
    both(forms, z, atol=1e-37, host="view_as_real complex slice")


run_checks(globals())
