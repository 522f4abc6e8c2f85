"""`mp.new_context`."""

import importlib

import pytest

import mlir_passes as mp
from support import HOST, ir, needs_host, program, run_script


def test_host_is_a_name_or_a_package():
    for host in (HOST, importlib.import_module(HOST)):
        context = mp.new_context(host)
        assert isinstance(context, ir.Context)
        assert program(1, context).operation.verify()


def test_the_loaded_host_is_the_default():
    run_script("assert program(1, mp.new_context()).operation.verify()")


def test_wrong_hosts_are_refused():
    with pytest.raises(ImportError, match="'no_such_host' is not installed"):
        mp.new_context("no_such_host")
    with pytest.raises(TypeError, match="host must be a package or its name, got 3"):
        mp.new_context(3)


@needs_host("torch_mlir")
def test_torch_mlir_has_the_dialects_that_only_its_c_api_registers():
    context = mp.new_context("torch_mlir")
    for name in ("tm_tensor.scan", "torch_c.to_i64", "torch.aten.relu", "stablehlo.add"):
        assert context.is_registered_operation(name)
