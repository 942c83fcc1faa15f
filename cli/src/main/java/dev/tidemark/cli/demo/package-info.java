/**
 * A simulated week at a plant, and the questions that the demo asks about it.
 */
@NullMarked
package dev.tidemark.cli.demo;

import org.jspecify.annotations.NullMarked;
