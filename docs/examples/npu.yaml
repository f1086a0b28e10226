# An int8 NPU with 2 MB of SRAM.
name: npu
dtypes: [int8]
max_rank: 4
memory: 2 MB
ops:
  - op: [aten.conv1d, aten.conv2d, aten.convolution]
    require:
      - weight.shape[2:] <= 5
      - stride in [1, 2]
    fuses: &clamps [aten.relu, aten.relu6, aten.hardtanh, aten.clamp]
  - op: [aten.softmax, aten._softmax]
    require: dim == self.rank - 1
  - op: [aten.linear, aten.add, aten.mul, aten.cat]
    fuses: *clamps
  - op: [aten.max_pool2d*, aten.avg_pool2d, aten.adaptive_avg_pool2d]
    fuses: *clamps
  - op: [aten.view, aten.reshape, aten.flatten, aten.permute]
  - op: [aten.transpose, aten.squeeze, aten.unsqueeze, aten.dropout]
