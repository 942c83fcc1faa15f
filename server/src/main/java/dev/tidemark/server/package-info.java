/**
 * What Trino's libraries lack for a server: an entry point, and logins from a password file. None of it is API.
 */
@NullMarked
package dev.tidemark.server;

import org.jspecify.annotations.NullMarked;
