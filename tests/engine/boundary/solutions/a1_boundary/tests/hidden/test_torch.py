import copy

import pytest
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

pytestmark = pytest.mark.question("run")


def test_tensors_keep_their_kind(student):
    for dtype in torch.float64, torch.bfloat16, torch.int32, torch.bool:
        for x in (
            torch.ones(2, 3, 4, dtype=dtype).permute(1, 2, 0),
            torch.ones((), dtype=dtype),
            torch.ones(0, 2),
        ):
            result = student.run("result = x.clone()", x=x)
            assert torch.equal(result, x) and result.dtype == x.dtype
            assert result.is_contiguous() == x.is_contiguous()
    assert student.run("result = torch.ones(1, requires_grad=True)").requires_grad
    assert student.run("result = (x.dtype, x.device)", x=torch.ones(1)) == (
        torch.float32,
        torch.device("cpu"),
    )


def test_parameters_and_gradients_change_in_place(student):
    p = torch.ones(2, requires_grad=True)
    p.grad = gradient = torch.full((2,), 3.0)
    student.run("p.data -= p.grad; p.grad.zero_()", p=p)
    assert p.tolist() == [-2, -2] and p.grad is gradient and not gradient.any()
    student.run("p.grad = None; p.data = p.data * 2", p=p)
    assert p.grad is None and p.tolist() == [-4, -4] and p.requires_grad


def test_gradients_flow_through_the_student(student):
    x = torch.tensor(2.0, requires_grad=True)
    y = x * 3
    a, b = student.run("result = y * x, y + 1", x=x, y=y)
    (c,) = student.run("result = [a * b]", a=a, b=b)
    (c + y).backward()
    assert x.grad == 27 * 2**2 + 6 * 2 + 3


def test_gradients_flow_through_the_test(student):
    w = torch.tensor(5.0, requires_grad=True)
    source = "x = torch.tensor(2.0, requires_grad=True); h = f(x); h.retain_grad(); f(h * x).backward()"
    assert student.run(f"{source}; result = x.grad, h.grad", f=lambda x: w * x) == (100, 10)
    assert w.grad == 40


def test_detaching_and_grad_mode(student):
    x = torch.ones(1, requires_grad=True)
    assert not student.run("result = (x * 2).detach()", x=x).requires_grad
    with torch.no_grad():
        assert not student.run("result = x * 2", x=x).requires_grad
    assert student.run("with torch.no_grad(): result = f()", f=torch.is_grad_enabled) is False
    assert student.run("with torch.inference_mode(): result = f(x)", f=lambda x: x * 2, x=x) == 2


def test_a_students_module(student):
    net = student.Net()
    assert isinstance(net, nn.Module) and isinstance(net.layers[0], nn.Linear)
    assert (net.width, net.layers[0].in_features) == (3, 2)
    x = torch.randn(50, 2)
    assert (net(x) == 0).any() and net.layers[1].num_batches_tracked == 1
    assert (net.eval()(x) != 0).all()
    twin, before = copy.deepcopy(net), net(x).square().sum()
    before.backward()
    torch.optim.SGD(net.parameters(), 1e-4).step()
    assert net(x).square().sum() < before == twin(x).square().sum()
    assert net.double()(x.double()).dtype == torch.float64


TRAIN = """
for x, y in loader:
    optimizer.zero_grad()
    loss(net(x), y).backward()
    optimizer.step()
net.eval()
"""


class Scaled(nn.Module):
    def __init__(self):
        super().__init__()
        self.scale, self.modes = nn.Parameter(torch.ones(())), []

    def forward(self, x):
        self.modes.append(self.training)
        return x * self.scale


def test_training_with_the_tests_objects(student, reference):
    def trained(run):
        torch.manual_seed(0)
        net = nn.Sequential(nn.Linear(2, 2), Scaled(), nn.Dropout(0.1), nn.Linear(2, 1))
        optimizer = torch.optim.Adam(net.parameters())
        loader = DataLoader(TensorDataset(torch.randn(5, 2), torch.randn(5, 1)), 2, shuffle=True)
        for _ in range(2):
            run(TRAIN, net=net, optimizer=optimizer, loader=loader, loss=nn.MSELoss())
        assert net[1].modes == [True] * 3 + [False] * 3
        return [*net.parameters(), *(state["exp_avg"] for state in optimizer.state.values())]

    for ours, theirs in zip(trained(student.run), trained(reference.run), strict=True):
        assert torch.equal(ours, theirs)


def test_recurrent_layers_and_hooks(student):
    lstm, layer, calls = nn.LSTM(2, 3), nn.Linear(2, 2), []
    layer.register_forward_hook(lambda *_: calls.append(1))
    x = torch.ones(4, 1, 2)
    result = student.run("result = lstm(layer(x))[0]", lstm=lstm, layer=layer, x=x)
    assert calls == [1] and torch.allclose(result, lstm(layer(x))[0])


def test_a_students_loader(student):
    data = "torch.utils.data.TensorDataset(torch.arange(3))"
    loader = student.run(f"result = torch.utils.data.DataLoader({data}, 2, num_workers=2)")
    assert len(loader) == 2 and [batch.tolist() for (batch,) in loader] == [[0, 1], [2]]


def test_no_gpu_is_needed(student):
    assert (
        student.run("result = torch.ones(1).to('cuda' if torch.cuda.is_available() else 'cpu').item()") == 1
    )


def test_a_sparse_tensor_changes_in_place(student):
    x = torch.eye(2).to_sparse()
    student.run("x.mul_(2)", x=x)
    assert x.is_sparse and x.to_dense().tolist() == [[2, 0], [0, 2]]


def test_a_computed_argument_changes_in_place(student):
    x = torch.tensor([-1.0, 2.0], requires_grad=True)
    y = x * 3
    assert student.run("result = y.relu_()", y=y) is y
    y.sum().backward()
    assert y.tolist() == [0, 6] and x.grad.tolist() == [0, 3]


def test_a_graph_is_freed_unless_it_is_retained(student):
    y = student.run("result = x.exp()", x=torch.ones(1, requires_grad=True))
    y.backward(retain_graph=True), y.backward()
    with pytest.raises(RuntimeError, match="a second time"):
        y.backward()


def test_new_data_leaves_the_old_memory_alone(student):
    p = nn.Parameter(torch.ones(2))
    before = p.detach()
    student.run("p.data = p.data + 1", p=p)
    assert before.tolist() == [1, 1] and p.tolist() == [2, 2]


def test_a_kept_alias_of_a_tensor(student):
    x = torch.zeros(1)
    change = student.run("kept = x.detach(); del x; result = lambda: kept.add_(1).item()", x=x)
    student.run("pass")
    assert change() == x.item() == 1


def test_a_lazy_layer(student):
    layer = student.run("result = nn.LazyLinear(2)")
    assert layer(torch.ones(3)).shape == (2,) and layer.weight.shape == (2, 3)
