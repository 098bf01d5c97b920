/* The name under which a run is remembered. */
#pragma once

#include "scorer/checks/exam.h"

/* Variants with the same files have the same key, whichever side they start from. The exam's input
 * must have a base_stamp. */
sv_hash sv_run_key(sv_exam *exam, const sv_check *check, const sv_variant *variant);
