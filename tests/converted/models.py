"""Keras models with seeded weights, as users would convert them. All take RGB from -1 to 1."""
import contextlib
import io
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

Array = Any
Model = Any
keras = tf.keras
layers = keras.layers


def mobilenet_v2() -> Model:
    return keras.applications.MobileNetV2((224, 224, 3), weights=None, classifier_activation=None)


def mobilenet_v3() -> Model:
    return keras.applications.MobileNetV3Small((224, 224, 3), weights=None,
                                               classifier_activation=None,
                                               include_preprocessing=False)


def block(x: Any, channels: int, **options: Any) -> Any:
    x = layers.Conv2D(channels, 3, padding="same", **options)(x)
    return layers.ReLU()(layers.BatchNormalization()(x))


def unet() -> Model:
    picture = keras.Input((96, 128, 3))
    first = block(block(picture, 8), 8)
    second = block(layers.MaxPool2D()(first), 16)
    third = block(layers.MaxPool2D()(second), 32)
    x = block(layers.MaxPool2D()(third), 32, dilation_rate=2)
    x = layers.Conv2DTranspose(32, 3, strides=2, padding="same", activation="relu")(x)
    x = block(layers.Concatenate()([x, third]), 16)
    x = block(layers.Concatenate()([layers.UpSampling2D()(x), second]), 16)
    x = layers.Conv2DTranspose(8, 2, strides=2)(x)
    x = block(layers.Concatenate()([x, first]), 8)
    return keras.Model(picture, layers.Conv2D(3, 1, activation="softmax")(x))


def image_to_image() -> Model:
    picture = keras.Input((90, 120, 3))
    x = layers.LeakyReLU(0.2)(layers.Conv2D(16, 5, strides=2, padding="same")(picture))
    slopes = keras.initializers.RandomUniform(0, 0.5)
    y = layers.PReLU(slopes, shared_axes=[1, 2])(layers.Conv2D(16, 3, padding="same")(x))
    x = layers.BatchNormalization()(x - layers.Conv2D(16, 3, padding="same")(y))
    x = layers.Conv2DTranspose(8, 4, strides=2, padding="same")(x)
    x = layers.UpSampling2D(interpolation="bilinear")(layers.LeakyReLU(0.1)(x))
    return keras.Model(picture, layers.Conv2D(3, 3, padding="same", activation="tanh")(x))


def oddments() -> Model:
    """The operators and options that the others leave out."""
    picture = keras.Input((37, 52, 3), batch_size=1)
    x = layers.DepthwiseConv2D(3, depth_multiplier=4, dilation_rate=(2, 3))(picture)
    x = layers.Conv2D(48, 3, groups=6, activation="relu6")(x)
    x = layers.Conv2DTranspose(6, (3, 5), strides=(2, 3))(x[:, 1::2, 40:2:-3, 5:-2])

    def rest(x: Any) -> list[Any]:
        x = 30 * x / (1.5 + tf.sigmoid(x[..., :1]))
        sizes = [(20, 57, False, True), (47, 19, True, False), (50, 50, False, False)]
        resized = [tf.raw_ops.ResizeNearestNeighbor(images=x, size=size[:2], align_corners=size[2],
                                                    half_pixel_centers=size[3]) for size in sizes]
        return [*resized, tf.transpose(2 - x, [0, 3, 1, 2]), tf.clip_by_value(x, -0.2, 0.3),
                tf.cast(tf.cast(10 * x, tf.int32), tf.float32), tf.argmax(x, -1), tf.argmax(x, 1)]

    return keras.Model(picture, [*layers.Lambda(rest)(x), layers.Dense(7, "tanh")(x)])


MODELS: dict[str, Callable[[], Model]] = {
    each.__name__: each for each in (mobilenet_v2, mobilenet_v3, unet, image_to_image, oddments)}


def build(name: str) -> Model:
    keras.utils.set_random_seed(1)
    return MODELS[name]()


def settle(model: Model, pictures: Array) -> None:
    """Fits the normalisations to the pictures. Otherwise the signal dies within a few layers.

    Their offsets keep most units switched on, as in a trained network. With half of them at their
    knee, a random network amplifies any rounding until it swamps the picture.
    """
    random = np.random.default_rng(1)
    for layer in model.layers:
        if isinstance(layer, layers.BatchNormalization):
            layer.momentum = 0.0
            layer.beta.assign(random.uniform(1, 2.5, layer.beta.shape))
    model(pictures, training=True)


def convert(model: Model, pictures: Array, codes: str | None) -> bytes:
    """`codes` is the type of a quantised model's input and output."""
    converter = tf.lite.TFLiteConverter.from_keras_model(model)
    if codes:
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
        converter.representative_dataset = lambda: ([each[None]] for each in pictures)
        converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
        converter.inference_input_type = converter.inference_output_type = getattr(tf, codes)
    with contextlib.redirect_stdout(io.StringIO()):
        return bytes(converter.convert())
