"""Convolution, pooling, layers and losses."""

import numpy as np

from tests.oracle.tolerated._outcomes import failed, says

_SLIDING = ("nn.conv", "nn.max_pool", "nn.avg_pool", "image.extract_patches")
_LAYERS = ("nn.batch_normalization", "nn.weighted_cross_entropy_with_logits", "nn.nce_loss")


def _no_cpu_kernel(op, call, ours, theirs):
    lacking = r"only supports? NHWC|do not yet support dilation|NCHW|NDHWC"
    return op.startswith(_SLIDING) and says(theirs, lacking)


def _unsuitable_window(op, call, ours, theirs):
    unsuitable = r"got data_format=|for the batch and|Each must be from 1|Give a list of four"
    return op.startswith(_SLIDING) and says(ours, unsuitable)


def _nothing_to_slide_over(op, call, ours, theirs):
    return op.startswith(_SLIDING) and failed(ours) and not failed(theirs) and not theirs.size


def _strides_past_a_box(op, call, ours, theirs):
    if op not in ("nn.max_pool", "nn.avg_pool") or failed(ours) or failed(theirs) or ours.ndim < 5:
        return False
    ksize, strides = (np.ravel(each) for each in call.args[1:3])
    gaps = np.subtract(*(each[1:4] if len(each) == 5 else each for each in (strides, ksize)))
    return call.args[3] == "SAME" and gaps.max() > 1


def _moments_of_no_axes(op, call, ours, theirs):
    return op == "nn.moments" and call.args[1] == [] and not failed(ours)


def _misfit_labels(op, call, ours, theirs):
    if op != "nn.softmax_cross_entropy_with_logits" or call.args[0].shape == call.args[1].shape:
        return False
    return failed(ours) != failed(theirs)


def _negative_axis(op, call, ours, theirs):
    is_loss = op == "nn.softmax_cross_entropy_with_logits"
    return is_loss and call.args[2:] < (-1,) and failed(theirs) and not failed(ours)


def _mixed_dtypes(op, call, ours, theirs):
    return op in _LAYERS and says(ours, "never promoted|takes floats|takes int32|Give labels of")


def _loose_sample(op, call, ours, theirs):
    if op != "nn.nce_loss" or failed(ours):
        return False
    unread = len(call.args) > 7 and len(call.args[7][0]) != call.args[4]
    return failed(theirs) and (unread or call.args[2].shape[1:] != call.args[6:7])


DIFFERENCES = {
    _no_cpu_kernel: "Channels first in a convolution or a pool; dilations or groups in a gradient",
    _unsuitable_window: "A window, stride or `data_format` that does not suit the input's axes",
    _nothing_to_slide_over: "A bad call with nothing to compute",
    _strides_past_a_box: 'Pooling a volume with "SAME" and a stride beyond the window',
    _moments_of_no_axes: "`moments` with `axes=[]`",
    _misfit_labels: "`softmax_cross_entropy_with_logits` with unlike shapes, or a negative `axis`",
    _negative_axis: "`softmax_cross_entropy_with_logits` with unlike shapes, or a negative `axis`",
    _mixed_dtypes: "A loss or `batch_normalization` of mixed dtypes; too few labels for `nce_loss`",
    _loose_sample: "`nce_loss` with flat labels, or a `num_sampled` unlike `sampled_values`",
}
