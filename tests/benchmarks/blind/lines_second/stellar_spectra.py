"""Train a Flax autoencoder to denoise synthetic stellar spectra."""

import tempfile
import time
from pathlib import Path

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
from matplotlib.figure import Figure

BINS = 2048
STARS = 8192
STEPS_PER_EPOCH = 4
SECONDS = 3.0


class Denoiser(nn.Module):
    @nn.compact
    def __call__(self, flux):
        for _ in range(3):
            flux = nn.gelu(nn.Dense(BINS, kernel_init=nn.initializers.normal(0.02), dtype=jnp.bfloat16)(flux))
        return nn.Dense(BINS, kernel_init=nn.initializers.normal(0.02), dtype=jnp.bfloat16)(flux).astype(jnp.float32)


model = Denoiser()
optimizer = optax.adam(3e-4)


@jax.jit
def initialise(key):
    params = model.init(key, jnp.zeros((1, BINS)))
    return params, optimizer.init(params), key


@jax.jit
def train_step(state, spectra):
    params, moments, key = state
    key, noise_key = jax.random.split(key)
    observed = spectra + 0.1 * jax.random.normal(noise_key, spectra.shape)

    def objective(params):
        restored = model.apply(params, observed)
        return jnp.mean((restored - spectra) ** 2), restored[0]

    (loss, example), gradients = jax.value_and_grad(objective, has_aux=True)(params)
    updates, moments = optimizer.update(gradients, moments)
    return (optax.apply_updates(params, updates), moments, key), loss, example


def make_spectra(rng, wavelengths):
    centres = rng.uniform(400, 700, (40, 1))
    profiles = np.exp(-0.5 * ((wavelengths - centres) / 0.8) ** 2).astype(np.float32)
    return -rng.uniform(0, 0.6, (STARS, 40)).astype(np.float32) @ profiles


class Preview:
    def __init__(self, path, wavelengths, truth):
        self.path = path
        self.figure = Figure(figsize=(12, 4))
        axes = self.figure.subplots()
        axes.plot(wavelengths, truth, label="true")
        (self.curve,) = axes.plot(wavelengths, truth, label="restored")
        axes.set(xlabel="wavelength (nm)", ylabel="relative flux")
        axes.legend(loc="lower right")

    def show(self, flux):
        self.curve.set_ydata(flux)
        self.figure.savefig(self.path, dpi=120)


def main(directory):
    wavelengths = np.linspace(400, 700, BINS)
    catalogue = make_spectra(np.random.default_rng(0), wavelengths)
    preview = Preview(directory / "latest.png", wavelengths, catalogue[0])
    spectra = jnp.asarray(catalogue)
    state, loss, example = train_step(initialise(jax.random.key(0)), spectra)
    jax.block_until_ready(state)

    epochs = 0
    start = time.perf_counter()
    while epochs < 25 or time.perf_counter() - start < SECONDS:
        for _ in range(STEPS_PER_EPOCH):
            state, loss, example = train_step(state, spectra)
        preview.show(np.asarray(example))
        epochs += 1
    print(f"{epochs} epochs in {time.perf_counter() - start:.2f} s, loss {float(loss):.5f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as run_directory:
        main(Path(run_directory))
