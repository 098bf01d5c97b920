/* What is known of each coding agent: its names, its directories, and which parts of its files are
 * a login. Supporting another is adding a row to table.c. */
#pragma once

#include "lib/buf.h"

typedef enum {
    SV_LOGIN_ROTATES, /* a token: it may be added to the real file, or replace an older one */
    SV_LOGIN_BOUND,   /* a token for an endpoint that the real file names: it may only replace */
    SV_LOGIN_FIXED,   /* a key, which cannot be had again: it may only be added */
} sv_login_kind;

/* A login in a JSON file. Keys are joined by "/". None of the fields may be one that names a
 * command, a file or an endpoint. */
typedef struct {
    const char *object; /* "" is the document, and a last "*" is each member */
    sv_login_kind kind;
    const char *secret; /* the field without which it is no login */
    const char *stamp;  /* a time that grows with each refresh; or NULL */
    const char *others; /* separated by spaces */
    const char *type;   /* what its field "type" must say; or NULL */
} sv_login_shape;

/* Where `variable` points, else `usual` in the home; and then `path`. */
typedef struct {
    const char *variable; /* or NULL */
    const char *usual;
    const char *path;
} sv_profile_place;

typedef struct {
    sv_profile_place place;
    sv_login_shape shapes[3]; /* with none, the file is shown and nothing of it is carried out */
    bool mixed;               /* it also holds state, which the sandbox keeps from run to run */
} sv_profile_file;

/* Each list ends in a zeroed element. */
typedef struct {
    const char *name; /* of the command too */
    const char *title;
    const char *package;
    sv_profile_place directories[5]; /* that it must be able to write */
    sv_profile_file files[6];
} sv_profile;

extern const sv_profile sv_profiles[];

/* By its command's name, or NULL. */
const sv_profile *sv_profile_find(const char *name);
/* The profile of the program that argv starts, also behind env, npx and their kind; or NULL.
 * What `env` would change on the way is changed in *env. */
const sv_profile *sv_profile_detect(const char *const *argv, sv_strings *env);
/* An absolute path, or NULL. Only a file's own name may be a symlink. The caller frees it. */
char *sv_profile_locate_file(const sv_profile_place *place, const char *home, char *const *env);
char *sv_profile_locate_directory(const sv_profile_place *place, const char *home,
                                  char *const *env);
/* Appends every agent's login files, where they usually are and where the environment puts them. */
void sv_profile_list_logins(const char *home, sv_strings *paths);
