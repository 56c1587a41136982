//! Ways in which a removal or a restore could lose something.
