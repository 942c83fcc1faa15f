package dev.tidemark.catalogs.rest;

import dev.tidemark.Internal;
import io.airlift.configuration.Config;
import io.airlift.configuration.ConfigDescription;
import io.airlift.configuration.ConfigSecuritySensitive;
import io.airlift.units.Duration;
import jakarta.validation.constraints.AssertTrue;
import org.jspecify.annotations.Nullable;

import java.net.URI;
import java.util.Optional;

import static java.util.concurrent.TimeUnit.SECONDS;

@Internal
public class RestCatalogConfig
{
    private Optional<URI> uri = Optional.empty();
    private Optional<String> prefix = Optional.empty();
    private Optional<TokenProvider> tokenProvider = Optional.empty();
    private Optional<String> token = Optional.empty();
    private Optional<Boolean> dataTokenEnabled = Optional.empty();
    private Duration requestTimeout = new Duration(60, SECONDS);
    private int maxRetries = 5;

    public Optional<URI> getUri()
    {
        return uri;
    }

    @Config("uri")
    @ConfigDescription("Address of the REST catalog")
    @ConfigSecuritySensitive
    public RestCatalogConfig setUri(@Nullable URI uri)
    {
        this.uri = Optional.ofNullable(uri);
        return this;
    }

    public Optional<String> getPrefix()
    {
        return prefix;
    }

    @Config("prefix")
    @ConfigDescription("Path segment after /v1, if the server does not send one")
    public RestCatalogConfig setPrefix(@Nullable String prefix)
    {
        this.prefix = Optional.ofNullable(prefix);
        return this;
    }

    public Optional<TokenProvider> getTokenProvider()
    {
        return tokenProvider;
    }

    @Config("token.provider")
    @ConfigDescription("How requests are authenticated: bear or dlf")
    public RestCatalogConfig setTokenProvider(@Nullable TokenProvider tokenProvider)
    {
        this.tokenProvider = Optional.ofNullable(tokenProvider);
        return this;
    }

    public Optional<String> getToken()
    {
        return token;
    }

    @Config("token")
    @ConfigDescription("The bearer token")
    @ConfigSecuritySensitive
    public RestCatalogConfig setToken(@Nullable String token)
    {
        this.token = Optional.ofNullable(token);
        return this;
    }

    public Optional<Boolean> getDataTokenEnabled()
    {
        return dataTokenEnabled;
    }

    @Config("data-token.enabled")
    @ConfigDescription("Reach the files of a table with credentials from the catalog; by default the server decides")
    public RestCatalogConfig setDataTokenEnabled(@Nullable Boolean dataTokenEnabled)
    {
        this.dataTokenEnabled = Optional.ofNullable(dataTokenEnabled);
        return this;
    }

    public Duration getRequestTimeout()
    {
        return requestTimeout;
    }

    @Config("rest.request-timeout")
    @ConfigDescription("How long to wait for an answer")
    public RestCatalogConfig setRequestTimeout(Duration requestTimeout)
    {
        this.requestTimeout = requestTimeout;
        return this;
    }

    public int getMaxRetries()
    {
        return maxRetries;
    }

    @Config("rest.max-retries")
    @ConfigDescription("How often a throttled request, or a failed read, is repeated")
    public RestCatalogConfig setMaxRetries(int maxRetries)
    {
        this.maxRetries = maxRetries;
        return this;
    }

    @AssertTrue(message = "uri must be an http or https address, without a user, password or query")
    public boolean isUriValid()
    {
        return uri.filter(address -> ("http".equals(address.getScheme()) || "https".equals(address.getScheme()))
                && address.getHost() != null
                && address.getRawUserInfo() == null
                && address.getRawQuery() == null).isPresent();
    }

    @AssertTrue(message = "token.provider=bear needs token")
    public boolean isTokenGiven()
    {
        return token.isPresent() || !tokenProvider.equals(Optional.of(TokenProvider.BEAR));
    }

    public enum TokenProvider
    {
        BEAR,
        DLF,
    }
}
