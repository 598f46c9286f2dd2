"""Convolution, pooling, activations and losses. A matrix stands for an image with 2 channels."""

# PyTorch gets views of the same buffers, in its channels-last format.
_IMAGE = "tl.reshape(x, [1, n, -1, 2])"
_ITS_IMAGE = "x.view(1, n, -1, 2).permute(0, 3, 1, 2)"
_FILTERS = "tl.reshape(y[:6, :6], [3, 3, 2, 2])"
_ITS_FILTERS = "y[:6, :6].reshape(3, 3, 2, 2).permute(3, 2, 0, 1)"
_BACK = ".permute(0, 2, 3, 1).contiguous()"

CALLS = {
    "nn.conv1d": [
        "tl.nn.conv1d(tl.reshape(x, [n, -1, 2]), tl.reshape(y[:6, :2], [3, 2, 2]), 1, 'SAME') ; ;"
        "F.conv1d(x.view(n, -1, 2).mT, y[:6, :2].reshape(3, 2, 2).permute(2, 1, 0), padding=1)"
        ".mT.contiguous()"
    ],
    "nn.conv2d": [
        f"tl.nn.conv2d({_IMAGE}, {_FILTERS}, 1, 'SAME') ; ;"
        f"F.conv2d({_ITS_IMAGE}, {_ITS_FILTERS}, padding=1){_BACK}"
    ],
    "nn.conv2d_transpose": [
        f"tl.nn.conv2d_transpose({_IMAGE}, {_FILTERS}, [1, n, n // 2, 2], 1) ; ;"
        f"F.conv_transpose2d({_ITS_IMAGE}, {_ITS_FILTERS}, padding=1){_BACK}"
    ],
    **{
        f"nn.{kind}_pool{suffix}": [
            f"tl.nn.{kind}_pool{suffix}({_IMAGE}, 2, 2, 'VALID') ; ;"
            f"F.{kind}_pool2d({_ITS_IMAGE}, 2){_BACK}"
        ]
        for kind in ("max", "avg")
        for suffix in ("", "2d")
    },
    "image.extract_patches": [
        f"tl.image.extract_patches({_IMAGE}, [1, 3, 3, 1], [1] * 4, [1] * 4, 'VALID') ; ;"
        "x.view(1, n, -1, 2).unfold(1, 3, 1).unfold(2, 3, 1).permute(0, 1, 2, 4, 5, 3).flatten(3)"
    ],
    "nn.lrn": [
        f"tl.nn.lrn({_IMAGE}, 1) ; ; F.local_response_norm({_ITS_IMAGE}, 3, 3.0, 0.5){_BACK}"
    ],
    "nn.relu6": ["tl.nn.relu6(x) ; np.clip(x, 0, 6) ; F.relu6(x)"],
    "nn.elu": ["tl.nn.elu(x) ; ; F.elu(x)"],
    "nn.softsign": ["tl.nn.softsign(x) ; x / (1 + abs(x)) ; F.softsign(x)"],
    "nn.leaky_relu": ["tl.nn.leaky_relu(x) ; np.maximum(x, 0.2 * x) ; F.leaky_relu(x, 0.2)"],
    "nn.gelu": [
        "tl.nn.gelu(x) ; ; F.gelu(x)",
        "tl.nn.gelu(x, True) ; ; F.gelu(x, approximate='tanh')",
    ],
    "nn.bias_add": ["tl.nn.bias_add(x, v) ; x + v ; x + v"],
    "nn.dropout": ["tl.nn.dropout(x, 0.5) ; ; F.dropout(x, 0.5)"],
    "nn.moments": [
        "tl.nn.moments(x, [0]) ; (x.mean(0), x.var(0)) ; torch.var_mean(x, 0, correction=0)[::-1]"
    ],
    "nn.batch_normalization": [
        "tl.nn.batch_normalization(x, v, p[0], v, v, 0.01) ; (x - v) * (v / np.sqrt(p[0] + 0.01)) + v ;"
        "F.batch_norm(x, v, p[0], v, v, eps=0.01)"
    ],
    "nn.l2_loss": ["tl.nn.l2_loss(x) ; (x * x).sum() / 2 ; x.square().sum() / 2"],
    "nn.softmax_cross_entropy_with_logits": [
        "tl.nn.softmax_cross_entropy_with_logits(p, x) ; ; F.cross_entropy(x, p, reduction='none')"
    ],
    "nn.sigmoid_cross_entropy_with_logits": [
        "tl.nn.sigmoid_cross_entropy_with_logits(p, x) ; ;"
        "F.binary_cross_entropy_with_logits(x, p, reduction='none')"
    ],
    "nn.weighted_cross_entropy_with_logits": [
        "tl.nn.weighted_cross_entropy_with_logits(p, x, v) ; ;"
        "F.binary_cross_entropy_with_logits(x, p, reduction='none', pos_weight=v)"
    ],
}
RANDOM = {"nn.dropout"}
NO_TWIN = {"nn.nce_loss"}
