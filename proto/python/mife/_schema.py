"""The message classes, built from schema.binpb. After a change to a .proto file, run this in proto/:

    protoc -o python/mife/schema.binpb mife/v1/stream.proto mife/v1/model.proto

A packed field of fixed-width numbers or of booleans has the same encoding as `bytes`, and is declared so here,
except in nested messages. numpy then takes it whole, where the library would make an object of each number.
"""

# Protobuf's type stubs are a package apart, which may be there or not.
# mypy: no-warn-unused-ignores

from importlib import resources
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message, message_factory  # type: ignore[import]

DecodeError = message.DecodeError


def _mirrored_pool() -> Any:
    """A pool of its own, so that a program can also import classes generated from the same files."""
    kinds = descriptor_pb2.FieldDescriptorProto
    fixed_width = (kinds.TYPE_DOUBLE, kinds.TYPE_FLOAT, kinds.TYPE_SFIXED64, kinds.TYPE_BOOL)
    schema = resources.files("mife").joinpath("schema.binpb").read_bytes()
    pool = descriptor_pool.DescriptorPool()
    for file in descriptor_pb2.FileDescriptorSet.FromString(schema).file:
        for field in (field for message_type in file.message_type for field in message_type.field):
            if field.label == kinds.LABEL_REPEATED and field.type in fixed_width:
                field.label, field.type = kinds.LABEL_OPTIONAL, kinds.TYPE_BYTES
        pool.AddSerializedFile(file.SerializeToString())
    return pool


_pool = _mirrored_pool()
_factory: Any = message_factory
# Protobuf 4.21 has only the second way, and 6 only the first.
_class_of = getattr(_factory, "GetMessageClass", None) or _factory.MessageFactory(_pool).GetPrototype


def _message_class(name: str) -> Any:
    return _class_of(_pool.FindMessageTypeByName(f"mife.v1.{name}"))


IngestRequest = _message_class("IngestRequest")
IngestReply = _message_class("IngestReply")
Subscribe = _message_class("Subscribe")
Publication = _message_class("Publication")
ModelFile = _message_class("ModelFile")
Model = _message_class("Model")
