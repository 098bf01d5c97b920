/* JSON-RPC 2.0 on standard output, a message a line. */
#pragma once

#include "lib/json.h"

typedef enum {
    SV_RPC_PARSE_ERROR = -32700,
    SV_RPC_INVALID_REQUEST = -32600,
    SV_RPC_NO_SUCH_METHOD = -32601,
    SV_RPC_INVALID_PARAMS = -32602,
    SV_RPC_UNSUPPORTED_VERSION = -32022,
} sv_rpc_code;

/* Whom an answer goes to. */
typedef struct {
    cJSON *id;      /* NULL if the request had none that could be read */
    bool stateless; /* it spoke a revision without a handshake, whose results say more */
} sv_rpc_caller;

/* Each takes over its last argument. `data` may be NULL. A failed write shows in ferror(stdout). */
void sv_rpc_answer(const sv_rpc_caller *caller, cJSON *result);
void sv_rpc_refuse(const sv_rpc_caller *caller, sv_rpc_code code, const char *message, cJSON *data);
void sv_rpc_notify(const char *method, cJSON *params);

/* A copy of an id or a token to send back. cJSON itself would round a number to 15 digits. */
cJSON *sv_rpc_echo(const cJSON *id);
/* {name, title, version} */
cJSON *sv_rpc_server_info(void);
