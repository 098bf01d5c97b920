/* Making a verdict known: to the user's onVerdict command, and to a standing gate. */
#pragma once

#include "gate/verdict.h"

/* Call it once with each final verdict. `submitted` is false where it was only scored. It returns
 * without waiting for the command, cannot fail, and passes over rehearsals and empty candidates. */
void sv_notify_verdict(const sv_gate *gate, const sv_request *request, const sv_verdict *verdict,
                       bool submitted);
