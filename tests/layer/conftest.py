from tests.offload.server import server  # noqa: F401
from tests.layer.apps import shared_server  # noqa: F401
