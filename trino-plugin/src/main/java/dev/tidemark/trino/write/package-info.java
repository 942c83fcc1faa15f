/**
 * INSERT, CREATE TABLE AS, UPDATE, DELETE and MERGE. Workers write files that nobody sees, and the coordinator makes
 * one commit of them all.
 */
@NullMarked
package dev.tidemark.trino.write;

import org.jspecify.annotations.NullMarked;
