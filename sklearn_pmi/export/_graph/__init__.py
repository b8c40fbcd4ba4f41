"""A model's forward pass, from raw strings to rows, in the operators of ONNX."""
