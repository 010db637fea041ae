/* Stands for a program's own copies of the libraries that we use, which may be of any version or
 * fork. Their names come first in every lookup, and a call from us would be fatal. */
#include "common/macros.h"

#define IMPOSTOR(name)      \
    EXPORT void name(void); \
    void name(void)         \
    {                       \
        abort();            \
    }

IMPOSTOR(SSL_CTX_new)
IMPOSTOR(EVP_CIPHER_CTX_new)
IMPOSTOR(protobuf_c_message_unpack)
IMPOSTOR(json_object)
