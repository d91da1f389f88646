//! What an editor asks about rule text.
