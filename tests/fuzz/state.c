/* The smaller files of the state directory, and what joined runs tell each other. */
#include "gate/server/control.h"
#include "gate/session/terms.h"
#include "gate/watch/post.h"
#include "gate/watch/shift.h"
#include "journal/bundle/key.h"
#include "tests/fuzz/fuzz.h"

/* Parts: the secret key, and a public one. */
static bool run_keys(const fuzz_input *in)
{
    sv_error err;
    sv_public_key given;
    sv_public_key published;
    SV_AUTO(sv_signing_key) key = {0};
    SV_AUTO_CLOSE int state = fresh_dir("state");
    SV_AUTO_FREE char *root = scratch_path("state");
    SV_AUTO_FREE char *public = sv_path_join(root, SV_KEY_DIR "/" SV_KEY_PUBLIC_FILE);
    put_part(state, SV_KEY_DIR "/signing.key", &in->parts[0]);
    put_part(state, SV_KEY_DIR "/" SV_KEY_PUBLIC_FILE, &in->parts[1]);
    if (sv_public_key_read(public, &given, &err) < 0)
        require_refusal(&err, SV_EXIT_USAGE);
    if (sv_signing_key_open(root, &key, &err) < 0) {
        require_refusal(&err, SV_EXIT_FAILED);
        return false;
    }
    require(memcmp(key.secret, in->parts[0].data, sizeof key.secret) == 0, "the key is the file's");
    require(sv_public_key_read(public, &published, &err) == 0 &&
                memcmp(&published, &key.public, sizeof published) == 0,
            "the public file matches the secret one");
    return true;
}

static void seed_keys(sv_buf *out)
{
    sv_signing_key key;
    crypto_sign_seed_keypair(key.public.bytes, key.secret,
                             (unsigned char[crypto_sign_SEEDBYTES]){1});
    SV_AUTO_FREE char *hex = sv_text_to_hex(key.public.bytes, sizeof key.public.bytes);
    sv_buf_add(out, key.secret, sizeof key.secret);
    sv_buf_printf(out, "%ssentvibe-ed25519 %s\n", FUZZ_SEPARATOR, hex);
}

static void read_post(const sv_sandbox *sandbox, const sv_buf *text)
{
    put_part(sandbox->fd, "gate.lock", text);
    /* A lock of this kind looks like another's even to its own process. */
    SV_AUTO_CLOSE int lock = sv_path_open(sandbox->fd, "gate.lock", O_RDWR, 0);
    require(fcntl(lock, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0, "the post is taken");
    SV_AUTO(sv_post) post = {0};
    SV_AUTO_JSON cJSON *json = cJSON_CreateObject();
    sv_post_read(sandbox, &post);
    require(post.pid && post.idle_ms >= 0, "a gate stands, whatever it says");
    sv_post_describe(&post, json);
    require_json(json);
}

/* Parts: the files `shift` and gate.lock. */
static bool run_gate_files(const fuzz_input *in)
{
    const sv_sandbox *sandbox = fresh_sandbox();
    const sv_edit edit = {.kind = SV_EDIT_PUT, .path = "a", .mode = S_IFREG | 0644, .data = ""};
    sv_error err;
    SV_AUTO(sv_candidate) candidate = {0};
    read_post(sandbox, &in->parts[1]);
    require(sv_control_edit(sandbox, &edit, 1, &err) == 0, err.message);
    require(sv_candidate_cut(sandbox, NULL, &candidate, &err) == 0, err.message);
    put_part(sandbox->fd, "shift", &in->parts[0]);
    SV_AUTO_FREE char *objection = sv_shift_objection(&candidate);

    SV_AUTO_CLOSE int shift = sv_shift_begin(sandbox->fd, 0);
    SV_AUTO_FREE char *unended = sv_shift_objection(&candidate);
    require(unended, "work from a view that has not ended is in doubt, whatever the file held");
    return objection;
}

static void seed_gate_files(sv_buf *out)
{
    sv_buf_printf(out, "1 - f %016x v %016x %016x\n%s", 0, 0, 9, FUZZ_SEPARATOR);
    sv_buf_add_text(out,
                    "{\"version\": 1, \"idleMs\": 5, \"with\": \"mount\", \"trouble\": \"a\"}");
}

/* Parts: the host's terms, one a line; a path that the guest would write; one of its settings. */
static bool run_terms(const fuzz_input *in)
{
    sv_error err;
    SV_AUTO(sv_strings) terms = {0};
    SV_AUTO(sv_strings) env = {0};
    SV_AUTO(sv_strings) dropped = {0};
    SV_AUTO(sv_layout) layout = {0};
    SV_AUTO_FREE char *lines = sv_strdup(in->parts[0].data);
    for (char *rest = lines; rest;)
        sv_strings_add(&terms, strsep(&rest, "\n"));
    sv_strings_add(&env, in->parts[2].data);
    sv_terms_filter(&terms, &env, &dropped);
    require(env.count + dropped.count == 1, "a setting is kept, or named as dropped");

    sv_layout_add(&layout, SV_PLACE_WRITE, in->parts[1].data, in->parts[1].data);
    if (sv_terms_impose(&terms, &layout, false, &err) < 0) {
        require_refusal(&err, SV_EXIT_USAGE);
        return false;
    }
    bool granted = false;
    for (size_t i = 0; i < terms.count; i++)
        granted |= *terms.items[i] == 'W' && sv_path_beneath(in->parts[1].data, terms.items[i] + 1);
    require(granted, "a guest writes only where the host may");
    return true;
}

static void seed_terms(sv_buf *out)
{
    sv_buf_add_text(out, "N\nEA=1\nV/home\nW/srv\nH/srv/keys" FUZZ_SEPARATOR "/srv/a" FUZZ_SEPARATOR
                         "A=1");
}

const fuzz_target fuzz_state[] = {
    {"keys", run_keys, seed_keys},
    {"gate-files", run_gate_files, seed_gate_files},
    {"terms", run_terms, seed_terms},
    {0},
};
