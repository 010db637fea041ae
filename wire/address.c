#include "wire/address.h"

#include "common/text.h"
#include "wire/protocol.h"

#include <errno.h>
#include <netdb.h>
#include <string.h>

/* Cuts `text` in place. `*port` is NULL where there is none. */
static bool split(char *text, const char **host, const char **port)
{
    char *colon = strchr(text, ':');
    *host = text;
    if (text[0] == '[') {
        char *bracket = strchr(text, ']');
        if (!bracket || bracket == text + 1 || (bracket[1] && bracket[1] != ':'))
            return false;
        *host = text + 1;
        *bracket = '\0';
        colon = bracket[1] ? bracket + 1 : NULL;
    } else if (colon && strchr(colon + 1, ':')) {
        return false;
    }
    *port = colon ? colon + 1 : NULL;
    if (colon)
        *colon = '\0';
    return (**host || *port) && !strpbrk(*host, " \t\r\n/,[]");
}

int address_parse_with_port(const char *text, const char *usual_port, struct address *address,
                            struct error *error)
{
    char copy[sizeof address->host + 16];
    const char *host, *port;
    if ((size_t)snprintf(copy, sizeof copy, "%s", text) >= sizeof copy ||
        !split(text_trim(copy), &host, &port) || strlen(host) >= sizeof address->host)
        return error_set(error, -EINVAL, "address \"%.300s\" is not HOST:PORT or [IPV6]:PORT",
                         text);

    uint64_t number = WIRE_DEFAULT_PORT;
    port = port ? port : usual_port;
    if (port && (text_parse_unsigned(port, &number) < 0 || number > UINT16_MAX))
        return error_set(error, -EINVAL, "the port in \"%s\" is not a number up to 65535", text);
    snprintf(address->host, sizeof address->host, "%s", host[0] ? host : "127.0.0.1");
    snprintf(address->port, sizeof address->port, "%u", (uint16_t)number);
    return 0;
}

int address_parse(const char *text, struct address *address, struct error *error)
{
    return address_parse_with_port(text, NULL, address, error);
}

char *address_text(const struct address *address, char text[ADDRESS_LONGEST_TEXT])
{
    snprintf(text, ADDRESS_LONGEST_TEXT, strchr(address->host, ':') ? "[%s]:%s" : "%s:%s",
             address->host, address->port);
    return text;
}

bool address_is_loopback(const struct address *address)
{
    return strncmp(address->host, "127.", 4) == 0 || strcmp(address->host, "::1") == 0;
}

char *address_format(const struct sockaddr *address, char text[ADDRESS_TEXT_SIZE])
{
    bool six = address->sa_family == AF_INET6;
    char host[ADDRESS_TEXT_SIZE - 10], port[6];
    if (getnameinfo(address, six ? sizeof(struct sockaddr_in6) : sizeof(struct sockaddr_in), host,
                    sizeof host, port, sizeof port, NI_NUMERICHOST | NI_NUMERICSERV) != 0)
        snprintf(text, ADDRESS_TEXT_SIZE, "an unknown address");
    else
        snprintf(text, ADDRESS_TEXT_SIZE, six ? "[%s]:%s" : "%s:%s", host, port);
    return text;
}
