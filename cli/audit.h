/* What export, verify and replay share: the journal that they read, a sandbox's or a bundle's. */
#pragma once

#include "cli/command.h"
#include "journal/bundle/bundle.h"

#define SV_OPTION_KEY                                                                              \
    {                                                                                              \
        "key", 0, "FILE", "accept only a bundle signed by this public key"                         \
    }
#define SV_OPTION_MAX_SIZE                                                                         \
    {                                                                                              \
        "max-size", 0, "MIB", "let the bundle expand to this many mebibytes"                       \
    }

/* Opens what SV_NEEDS_EXISTING_SANDBOX would, and refuses the options that are for a bundle. */
int sv_call_open_audited(sv_call *call, sv_error *err);
/* Opens and checks a bundle under --key and --max-size. It touches no project and no state. */
int sv_call_open_bundle(const sv_call *call, const char *typed, sv_bundle *bundle, sv_error *err);

/* A new document with "bundle" and, unless manifest is NULL, what that says of its origin. */
cJSON *sv_call_bundle_json(const sv_call *call, const char *typed, const sv_manifest *manifest);
/* Says who signed, and whether --key vouched for them. */
void sv_call_print_signer(const sv_call *call, const sv_manifest *manifest);
