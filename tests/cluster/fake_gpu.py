"""A fake CUDA device for a machine that has none. It refuses what a GPU would, and counts what would be slow on one.

Its tensors are the CPU's, with a mark that torch's functions pass on. Triton's programs run in the interpreter.
"""

import weakref
from contextlib import contextmanager, nullcontext

import pytest
import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

GPU = torch.device("cuda", 0)
HOST = torch.device("cpu")

# These make the host wait, since it needs a value or the size of the result.
_READ_BACK = {"item", "tolist", "__bool__", "__int__", "__float__", "__index__", "equal", "allclose"}
_SIZED_BY_DATA = {"nonzero", "unique", "unique_consecutive", "bincount", "masked_select", "coalesce"}
_INDEXING = {"__getitem__", "__setitem__"}


def tensors_in(value):
    if isinstance(value, Tensor):
        return [value]
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else ()
    return [tensor for item in items for tensor in tensors_in(item)]


def is_on_gpu(tensor):
    return vars(tensor).get("on_gpu", False)


class FakeGpu(TorchFunctionMode):
    """A torch function mode that simulates a GPU, and counts the work done on it.

    `calls` counts torch's functions that give or change a tensor on the GPU, views too, and Triton's launches.
    `syncs` counts the times that the host would wait for the GPU, copies either way included,
    but for those to the GPU that are `non_blocking`.
    """

    def __init__(self):
        super().__init__()
        self.calls = self.syncs = 0
        self.most_bytes = None  # the GPU is full once its tensors take more
        self.held_at_release = None  # their bytes when the cache was last emptied
        self._storages = weakref.WeakSet()
        self._in_triton = False

    def held(self):
        """Return the bytes of the tensors that are now on the GPU."""
        return sum(storage.nbytes() for storage in self._storages)

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs, name = dict(kwargs or {}), function.__name__
        if self._in_triton:
            return function(*args, **kwargs)
        given = tensors_in([args, kwargs])
        on_gpu = any(map(is_on_gpu, given))
        if name == "__get__" and on_gpu:
            places = {"device": GPU, "is_cuda": True, "is_cpu": False}
            if function.__self__.__name__ in places:
                return places[function.__self__.__name__]
        if name in ("numpy", "__array__") and on_gpu:
            raise TypeError("can't convert cuda:0 device type tensor to numpy")
        if name == "pin_memory":
            return args[0].clone()
        if name in ("to", "cpu", "cuda"):
            return self._move(function, name, args, kwargs)

        if kwargs.get("device") is not None:  # a function that makes a tensor
            on_gpu, kwargs["device"] = torch.device(kwargs["device"]).type == "cuda", HOST
            if on_gpu and name in ("tensor", "as_tensor"):
                self.syncs += 1
                return self._counted(function(*args, **kwargs).clone())
        elif name == "copy_" and is_on_gpu(args[0]) != is_on_gpu(args[1]):
            self.calls, self.syncs = self.calls + 1, self.syncs + 1
            return function(*args, **kwargs)
        elif on_gpu and any(tensor.dim() and not is_on_gpu(tensor) for tensor in given):
            raise RuntimeError(f"{name} expected all tensors to be on the same device, but found cuda:0 and cpu")
        if not on_gpu:
            return function(*args, **kwargs)

        masked = name in _INDEXING and any(index.dtype == torch.bool for index in tensors_in(args[1]))
        self.syncs += masked or name in _READ_BACK | _SIZED_BY_DATA | {"new_tensor"}
        self.calls += name == "__setitem__"
        return self._counted(function(*args, **kwargs))

    def _move(self, function, name, args, kwargs):
        tensor, named = args[0], [*args[1:], *kwargs.values()]
        devices = [torch.device(each) for each in named if isinstance(each, str | torch.device)]
        to_gpu = name == "cuda" or (name == "to" and (devices[0].type == "cuda" if devices else is_on_gpu(tensor)))
        moved = tensor.to(next((each for each in named if isinstance(each, torch.dtype)), tensor.dtype))
        if to_gpu != is_on_gpu(tensor):
            moved = moved.clone()
            self.syncs += not (to_gpu and kwargs.get("non_blocking"))
        return self._counted(moved) if to_gpu else moved

    def _counted(self, result):
        made = tensors_in(result)
        self.calls += bool(made)
        for tensor in made:
            tensor.on_gpu = True
            if not tensor.is_sparse:
                self._storages.add(tensor.untyped_storage())
        if made and self.most_bytes is not None and self.held() > self.most_bytes:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return result

    def launch(self, run, program, *args, **kwargs):
        """Run a Triton program, counted as one call however many the interpreter makes."""
        if not all(map(is_on_gpu, tensors_in([args, kwargs]))):
            raise ValueError("Pointer argument cannot be accessed from Triton (cpu tensor?)")
        self.calls, self._in_triton = self.calls + 1, True
        try:
            return run(program, *args, **kwargs)
        finally:
            self._in_triton = False

    def synchronize(self, device=None):
        self.syncs += 1

    def empty_cache(self):
        self.held_at_release = self.held()


@contextmanager
def fake_gpu(capabilities=((9, 0),), built_for=("sm_75", "sm_80", "sm_90", "compute_90")):
    """Make torch find a fake GPU of each compute capability, and yield their `FakeGpu`."""
    from triton.runtime.interpreter import InterpretedFunction

    gpu, run = FakeGpu(), InterpretedFunction.run
    answers = {
        "is_available": lambda: True,
        "device_count": lambda: len(capabilities),
        "get_arch_list": lambda: list(built_for),
        "get_device_capability": lambda number: capabilities[number],
        "get_device_name": lambda number: "fake",
        "mem_get_info": lambda device: (2**33, 2**33),
        "device": lambda device: nullcontext(),
        "synchronize": gpu.synchronize,
        "empty_cache": gpu.empty_cache,
    }
    with pytest.MonkeyPatch.context() as patch, gpu:
        for name, answer in answers.items():
            patch.setattr(torch.cuda, name, answer)
        patch.setattr(InterpretedFunction, "run", lambda *args, **kwargs: gpu.launch(run, *args, **kwargs))
        yield gpu
