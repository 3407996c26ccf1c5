"""How harlab's programs are compiled, and the cache on disk that makes it happen once."""

from collections.abc import Callable
from functools import cache
from typing import Any

import jax
from platformdirs import user_cache_path


@cache
def compiled(function: Callable[..., Any], *, donate_first: bool = False) -> Callable[..., Any]:
    """`jax.jit` with harlab's settings. A cache folder that the user gave JAX is left as it is."""
    if jax.config.values["jax_compilation_cache_dir"] is None:
        settings = {
            "jax_compilation_cache_dir": str(user_cache_path("harlab") / "compiled"),
            "jax_compilation_cache_max_size": 2**29,
            "jax_persistent_cache_min_compile_time_secs": 0,
        }
        for name, value in settings.items():
            jax.config.update(name, value)  # type: ignore[no-untyped-call]
    # Processors without 512-bit vectors ignore the preference.
    options = {"xla_cpu_prefer_vector_width": 512} if jax.default_backend() == "cpu" else None
    return jax.jit(function, donate_argnums=(0,) if donate_first else (), compiler_options=options)


def hardware() -> str:
    """The kind of device that runs the programs. Results may differ in their last digits between kinds."""
    return str(jax.devices()[0].device_kind)
