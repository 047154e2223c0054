from support.backends import backend, emulated, real_gpu  # noqa: F401
