"""Convert the default models to int8 ONNX while they download, layer by layer, without torch.

The originals never reach the disk, and never lie in memory as a whole. Any other model goes through `export`.
"""
