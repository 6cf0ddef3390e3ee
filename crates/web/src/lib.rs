//! What a page or an endpoint is given, and what it gives back.
