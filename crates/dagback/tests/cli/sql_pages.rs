//! Tests of sql_pages.
