/* Telling the kernel what it may no longer believe. */
#include <string.h>

#include "fuse/internal.h"

static void queue(sv_view *view, sv_notice notice)
{
    const sv_notice *last = view->notice_count ? &view->notices[view->notice_count - 1] : NULL;
    if (last && !last->name && !notice.name && last->ino == notice.ino &&
        last->attributes_only == notice.attributes_only)
        return;
    if (!last)
        sv_watch_wake(view);
    *SV_APPEND(view->notices, view->notice_count) = notice;
}

void sv_notify_entry(sv_view *view, const sv_vnode *parent, const char *name)
{
    queue(view, (sv_notice){.ino = sv_view_ino(view, parent), .name = sv_strdup(name)});
}

void sv_notify_contents(sv_view *view, const sv_vnode *vnode)
{
    sv_listing_forget(view, vnode);
    queue(view, (sv_notice){.ino = sv_view_ino(view, vnode)});
}

void sv_notify_attributes(sv_view *view, const sv_vnode *vnode)
{
    queue(view, (sv_notice){.ino = sv_view_ino(view, vnode), .attributes_only = true});
}

void sv_notify_send(sv_view *view)
{
    /* Whoever comes second waits here, and so knows that its own notices have gone out too. */
    pthread_mutex_lock(&view->notifying);
    pthread_mutex_lock(&view->lock);
    SV_AUTO_FREE sv_notice *notices = SV_STEAL(view->notices);
    size_t count = view->notice_count;
    view->notice_count = 0;
    pthread_mutex_unlock(&view->lock);

    /* A failure means that the kernel had nothing to forget. */
    for (const sv_notice *notice = notices; notice && notice < notices + count; notice++) {
        if (notice->name)
            fuse_lowlevel_notify_inval_entry(view->session, notice->ino, notice->name,
                                             strlen(notice->name));
        else
            fuse_lowlevel_notify_inval_inode(view->session, notice->ino,
                                             notice->attributes_only ? -1 : 0, 0);
        free(notice->name);
    }
    pthread_mutex_unlock(&view->notifying);
}
