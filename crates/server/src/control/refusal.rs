//! A failure as HTTP: its status, and the same report that the command line prints.

use axum::{
    Json,
    response::{AppendHeaders, IntoResponse, Response},
};
use flect_protocol::{ErrorCode, Problem};
use http::{HeaderName, Method, StatusCode, header};

pub(super) struct Refusal {
    status: StatusCode,
    problem: Problem,
    header: Option<(HeaderName, String)>,
}

impl Refusal {
    pub fn with_status(status: StatusCode, problem: Problem) -> Self {
        let challenge = (status == StatusCode::UNAUTHORIZED).then(|| (header::WWW_AUTHENTICATE, "Bearer".into()));
        Self { status, problem, header: challenge }
    }

    pub fn wrong_method(allowed: Method) -> Self {
        let problem = Problem::invalid(format!("This route takes only {allowed}."), "Use that method.");
        Self { status: StatusCode::METHOD_NOT_ALLOWED, problem, header: Some((header::ALLOW, allowed.to_string())) }
    }
}

impl From<Problem> for Refusal {
    fn from(problem: Problem) -> Self {
        let status = match problem.code {
            ErrorCode::Invalid => StatusCode::BAD_REQUEST,
            ErrorCode::Unauthorized => StatusCode::FORBIDDEN,
            ErrorCode::NotFound => StatusCode::NOT_FOUND,
            ErrorCode::Conflict | ErrorCode::Cancelled => StatusCode::CONFLICT,
            ErrorCode::Rejected => StatusCode::UNPROCESSABLE_ENTITY,
            ErrorCode::Internal => StatusCode::INTERNAL_SERVER_ERROR,
            ErrorCode::Unsupported => StatusCode::NOT_IMPLEMENTED,
            ErrorCode::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
            ErrorCode::TimedOut => StatusCode::GATEWAY_TIMEOUT,
        };
        Self::with_status(status, problem)
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.status, AppendHeaders(self.header), Json(self.problem.to_report())).into_response()
    }
}
