/**
 * What Trino's libraries lack for a server: an entry point, logins from a password file, and access rules for branches. None of it is API.
 */
@NullMarked
package dev.tidemark.server;

import org.jspecify.annotations.NullMarked;
