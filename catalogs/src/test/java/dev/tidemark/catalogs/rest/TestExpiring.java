package dev.tidemark.catalogs.rest;

import org.junit.jupiter.api.Test;

import java.time.Duration;
import java.time.Instant;

import static org.assertj.core.api.Assertions.assertThat;

final class TestExpiring
{
    @Test
    void testCredentialIsReplacedBeforeItExpires()
    {
        Instant now = Instant.now();
        assertThat(Expiring.at("key", now.plus(Duration.ofHours(5))).due()).isEqualTo(now.plus(Duration.ofHours(4)));
        assertThat(Expiring.at("key", now.plus(Duration.ofMinutes(20))).due()).isBetween(now.plus(Duration.ofMinutes(10)), now.plus(Duration.ofMinutes(11)));
        assertThat(Expiring.at("key", now.minusSeconds(1)).isDue()).isTrue();
    }

    @Test
    void testCredentialIsNotPrinted()
    {
        assertThat(Expiring.at("hidden", Instant.EPOCH)).asString().doesNotContain("hidden");
    }
}
