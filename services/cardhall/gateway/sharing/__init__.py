"""What a shared link shows to somebody without an account. handlers/share.py makes the links.

share_page     the HTML page, with Open Graph tags for chat apps
share_preview  the preview image
share_cache    an LRU cache for previews and replays
"""
