"""Rewrites a quantised model in float, so that TFLite can compute what Cameo should.

Weights are dequantised, and each quantised result is clamped to its codes' range but not rounded.
Functions that have a range of their own keep it.
"""
from typing import Any

import numpy as np
from tensorflow.lite.python import schema_py_generated as schema
from tensorflow.lite.tools import flatbuffer_utils

Code = schema.BuiltinOperator
TYPES = {schema.TensorType.INT8: np.int8, schema.TensorType.UINT8: np.uint8,
         schema.TensorType.INT32: np.int32}


class Twin:
    def __init__(self, content: bytes) -> None:
        self.model = flatbuffer_utils.convert_bytearray_to_object(bytearray(content))
        self.graph = self.model.subgraphs[0]

    def store(self, values: Any) -> int:
        buffer = schema.BufferT()
        buffer.data = np.frombuffer(np.asarray(values, np.float32).tobytes(), np.uint8)
        self.model.buffers.append(buffer)
        return len(self.model.buffers) - 1

    def add_tensor(self, shape: Any, buffer: int = 0) -> int:
        tensor = schema.TensorT()
        tensor.shape, tensor.buffer = shape, buffer
        self.graph.tensors.append(tensor)
        return len(self.graph.tensors) - 1

    def operator(self, number: int, source: int, constant: float, result: int) -> Any:
        code = schema.OperatorCodeT()
        code.builtinCode = code.deprecatedBuiltinCode = number
        self.model.operatorCodes.append(code)
        operator = schema.OperatorT()
        operator.opcodeIndex = len(self.model.operatorCodes) - 1
        operator.inputs = [source, self.add_tensor([], self.store(constant))]
        operator.outputs = [result]
        return operator

    def dequantise(self) -> dict[int, Any]:
        """Returns the limits of each quantised tensor that is computed."""
        limits = {}
        for index, tensor in enumerate(self.graph.tensors):
            if tensor.quantization is None or tensor.quantization.scale is None:
                continue
            scale, zero = tensor.quantization.scale, tensor.quantization.zeroPoint
            data = self.model.buffers[tensor.buffer].data
            if data is None:
                codes = np.iinfo(TYPES[tensor.type])
                limits[index] = scale[0] * (np.array([codes.min, codes.max]) - zero[0])
            else:
                values = np.frombuffer(data.tobytes(), TYPES[tensor.type]).reshape(tensor.shape)
                along = [1] * values.ndim
                if len(scale) > 1:
                    along[tensor.quantization.quantizedDimension] = -1
                tensor.buffer = self.store(scale.reshape(along) * (values - zero.reshape(along)))
            tensor.type, tensor.quantization = schema.TensorType.FLOAT32, None
        return limits

    def rewrite(self) -> bytes:
        limits = self.dequantise()
        operators = []
        for operator in self.graph.operators:
            number = self.model.operatorCodes[operator.opcodeIndex].builtinCode
            (result,) = operator.outputs
            clamps = result in limits and number not in (Code.LOGISTIC, Code.SOFTMAX, Code.TANH)
            if number in (Code.QUANTIZE, Code.DEQUANTIZE):
                # Between int8 and uint8 only the codes change.
                clamps = clamps and not np.array_equal(limits[result],
                                                       limits.get(operator.inputs[0]))
                operator = self.operator(Code.MAXIMUM, operator.inputs[0], -np.inf, result)
            operators.append(operator)
            if clamps:
                raw, raised = (self.add_tensor(self.graph.tensors[result].shape) for _ in range(2))
                operator.outputs = [raw]
                operators += [self.operator(Code.MAXIMUM, raw, limits[result][0], raised),
                              self.operator(Code.MINIMUM, raised, limits[result][1], result)]
        self.graph.operators = operators
        return bytes(flatbuffer_utils.convert_object_to_bytearray(self.model))
